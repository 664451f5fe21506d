/** What the commands that pop from the first of several keys have in common, for lists and for sorted sets. */
import type { Slice } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import type { Args } from '../command/args.ts';
import type { Call } from '../command/call.ts';
import { COUNT_NOT_POSITIVE, NUMKEYS_NOT_POSITIVE, SYNTAX_ERROR } from '../command/errors.ts';
import { Options, parsed } from '../command/options.ts';
import type { Reply } from '../command/reply.ts';
import type { Value, ValueKind } from '../keyspace/value.ts';
import type { Blocking } from './blocking.ts';
import { deadlineFromSeconds } from './timeouts.ts';

const OPTIONS = new Options({
  count: parsed((args, at) => args.integerBetween(at, 1, INT64_MAX, COUNT_NOT_POSITIVE), { once: true }),
});

export interface MultiPop<End> {
  readonly keys: readonly Slice[];
  readonly end: End;
  readonly count: number;
}

/** Reads `numkeys key [key ...] end [COUNT count]` from `at` on. */
export function readMultiPop<End>(args: Args, at: number, readEnd: (args: Args, at: number) => End): MultiPop<End> {
  const endAt = at + 1 + args.integerBetween(at, 1, INT64_MAX, NUMKEYS_NOT_POSITIVE);
  if (endAt >= args.count) throw SYNTAX_ERROR;
  const end = readEnd(args, endAt);
  return { keys: args.range(at + 1, endAt), end, count: OPTIONS.read(args, endAt + 1).count ?? 1 };
}

export interface PopFromFirst<V extends Value> {
  readonly keys: readonly Slice[];
  readonly kind: ValueKind<V>;
  /** Changes the value, reports that, replies and propagates. */
  pop(key: Slice, value: V): void;
}

function tryPop<V extends Value>({ db }: Call, { keys, kind, pop }: PopFromFirst<V>): boolean {
  for (const key of keys) {
    const value = db.edit(key, kind);
    if (value) {
      pop(key, value);
      return true;
    }
  }
  return false;
}

function replyWithNothing(reply: Reply): void {
  reply.nullArray();
}

/** Pops from the first key that exists, or replies with a null array. */
export function popFromFirst<V extends Value>(call: Call, request: PopFromFirst<V>): void {
  if (!tryPop(call, request)) replyWithNothing(call.reply);
}

/** Pops from the first key that exists, or waits for one for the seconds in the argument at `timeoutAt`. */
export function popOrWait<V extends Value>(
  call: Call,
  blocking: Blocking,
  timeoutAt: number,
  request: PopFromFirst<V>,
): void {
  const deadlineMs = deadlineFromSeconds(call, timeoutAt);
  if (tryPop(call, request)) return;
  blocking.waitForKeys(call, { keys: request.keys, type: request.kind.type, deadlineMs, onTimeout: replyWithNothing });
}
