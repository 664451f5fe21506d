/** What the handlers of the probabilistic types share. */

import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Value, ValueKind } from '../../core/keyspace/value.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { Sketch } from './sketch.ts';

export const NOT_FOUND = new CommandError('ERR not found');
export const ITEM_EXISTS = new CommandError('ERR item exists');
export const FILTER_TOO_LARGE = new CommandError('ERR filter would exceed its maximum size');
export const UNKNOWN_ARGUMENT = new CommandError('Unknown argument received');

/** Creates the command's first key, which must be missing. `fill` gives its record a value. */
export function createKey<S extends Sketch>(
  { db, args }: Call,
  kind: ValueKind<Value>,
  fill: (record: KeyRecord) => S,
): S {
  const sketch = fill(db.create(args.bytes(1), kind).record);
  sketch.changed();
  db.notify(EventClass.New, 'new', args.bytes(1));
  return sketch;
}

export function recordToRead({ db, args }: Call, kind: ValueKind<Value>, missing: CommandError, at = 1): KeyRecord {
  const value = db.read(args.bytes(at), kind);
  if (value === undefined) throw missing;
  return value.record;
}

export function recordToEdit({ db, args }: Call, kind: ValueKind<Value>, missing: CommandError): KeyRecord {
  const value = db.edit(args.bytes(1), kind);
  if (value === undefined) throw missing;
  return value.record;
}

/** Replies with an array, in which `answer` puts an element for each argument from the third on. */
export function replyToEach({ args, reply }: Call, answer: (at: number) => void): void {
  reply.array(args.count - 2);
  for (let at = 2; at < args.count; at++) answer(at);
}

export function replyWithFacts({ reply }: Call, facts: Record<string, Int64>): void {
  reply.map(Object.keys(facts).length);
  for (const [title, value] of Object.entries(facts)) {
    reply.status(title);
    reply.integer(value);
  }
}

export function requireArity({ command }: Call, isRight: boolean): void {
  if (!isRight) throw wrongArgumentCount(command.name);
}
