/** The IDMP and IDMPAUTO of XADD, and the commands that go with them. */

import { Slice } from '../../../bytes/slice.ts';
import { xxh128 } from '../../../bytes/xxh3.ts';
import { IDMP_DURATION_RANGE, IDMP_SIZE_RANGE } from '../../../config/directives/encodings.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Declaration } from '../../../core/command/command.ts';
import { Flag } from '../../../core/command/command.ts';
import { NO_SUCH_KEY } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import type { Option } from '../../../core/command/options.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { writeInt64 } from '../../../numbers/int64.ts';
import { StreamValue } from '../stream-value.ts';
import { requireRoom } from './access.ts';
import { toId } from './ids.ts';

const GIVEN_TWICE = new CommandError('ERR syntax error, IDMP/IDMPAUTO specified multiple times');
const NO_SETTING = new CommandError('ERR At least one parameter must be specified');
const EMPTY_PRODUCER = new CommandError('ERR producer ID must be non-empty');
const EMPTY_OWN_ID = new CommandError('ERR idempotent ID must be non-empty');
const NO_SUCH_ENTRY = new CommandError('ERR No such message in stream');
const RECORDED_OTHERWISE = new CommandError('ERR IID already exists for this producer with a different stream ID');

const LENGTH_BYTES = 8;
const HASH_BYTES = 16;

/** What a producer says of an entry. With IDMPAUTO it has no id of its own for it. */
export interface ProducerClause {
  readonly producer: string;
  readonly ownId: string | undefined;
}

/** Reads the clause that starts at `at`, if one does. */
export function readProducerClause(args: Args, at: number, isSecond: boolean): ProducerClause | undefined {
  const isAutomatic = args.is(at, 'idmpauto') && at + 1 < args.count;
  if (!isAutomatic && !(args.is(at, 'idmp') && at + 2 < args.count)) return undefined;
  if (isSecond) throw GIVEN_TWICE;
  const clause = { producer: args.text(at + 1), ownId: isAutomatic ? undefined : args.text(at + 2) };
  if (clause.producer !== '' && clause.ownId !== '') return clause;
  const missing = clause.producer === '' ? 'producer' : 'idempotent';
  throw new CommandError(`ERR syntax error, ${isAutomatic ? 'IDMPAUTO' : 'IDMP'} requires a non-empty ${missing} ID`);
}

function hashPair(field: Slice, value: Slice): [bigint, bigint] {
  const pair = Slice.allocate(field.length + LENGTH_BYTES + value.length);
  field.copyTo(pair.region, pair.start);
  writeInt64(pair.region.view, pair.start + field.length, field.length);
  value.copyTo(pair.region, pair.end - value.length);
  return xxh128(pair);
}

/**
 * The id that IDMPAUTO gives an entry, whatever the order of its fields. It is saved, so it must be what Redis makes:
 * each half of the pairs' hashes is summed, and mixed with the exclusive or of the other halves, rotated by a bit.
 */
export function contentIdOf(texts: readonly Slice[]): string {
  const sums = [0n, 0n];
  const differences = [0n, 0n];
  for (let at = 0; at < texts.length; at += 2) {
    for (const [half, bits] of hashPair(texts[at], texts[at + 1]).entries()) {
      sums[half] += bits;
      differences[1 - half] ^= bits;
    }
  }
  const id = Slice.allocate(HASH_BYTES);
  for (const [half, bits] of differences.entries()) {
    id.region.view.setBigUint64(id.start + (half * HASH_BYTES) / 2, sums[half] ^ ((bits << 1n) | (bits >> 63n)), true);
  }
  return id.toString();
}

function setting(name: string, { min, max }: { min: number; max: number }, unit: string): Option<number> {
  return parsed((args, at, earlier) => {
    if (earlier !== undefined) throw new CommandError(`ERR ${name} specified multiple times`);
    const value = args.integer(at);
    if (value < min || value > max) throw new CommandError(`ERR ${name} must be between ${min} and ${max} ${unit}`);
    return value;
  });
}

const SETTINGS = new Options({
  'idmp-duration': setting('IDMP-DURATION', IDMP_DURATION_RANGE, 'seconds'),
  'idmp-maxsize': setting('IDMP-MAXSIZE', IDMP_SIZE_RANGE, 'entries'),
});

function editStream({ db, args }: Call): StreamValue {
  const value = db.edit(args.bytes(1), StreamValue);
  if (value === undefined) throw NO_SUCH_KEY;
  return value;
}

function configure(call: Call): void {
  const {
    stream: { idempotence },
    edit,
  } = editStream(call);
  if (call.args.count === 2) throw NO_SETTING;
  const given = SETTINGS.read(call.args, 2);
  const durationSeconds = given['idmp-duration'] ?? idempotence.durationSeconds;
  const maxCount = given['idmp-maxsize'] ?? idempotence.maxCount;
  if (durationSeconds !== idempotence.durationSeconds || maxCount !== idempotence.maxCount) {
    Object.assign(idempotence, { durationSeconds, maxCount, isUsed: true, producers: undefined });
    edit.touched(undefined, 1);
  }
  call.reply.ok();
}

function record(call: Call): void {
  const { args, reply } = call;
  const id = toId(args.bytes(4));
  const {
    stream: { idempotence, entries },
    edit,
  } = editStream(call);
  const [producer, ownId] = [args.text(2), args.text(3)];
  if (producer === '') throw EMPTY_PRODUCER;
  if (ownId === '') throw EMPTY_OWN_ID;
  if (entries.find(id) === undefined) throw NO_SUCH_ENTRY;
  const known = idempotence.producers?.find(producer, ownId);
  if (known !== undefined && !known.equals(id)) throw RECORDED_OTHERWISE;
  if (known === undefined) {
    if (idempotence.producers !== undefined) requireRoom(idempotence.producers.byName, producer);
    idempotence.record(producer, ownId, id);
    edit.touched(undefined, 1);
  }
  reply.ok();
}

export const idempotenceCommands: Declaration[] = [
  {
    name: 'xcfgset',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.6.0',
    syntax: 'key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]',
    summary: 'Sets how long, and how many, ids of XADD IDMP a stream remembers. A change forgets those it has.',
    run: configure,
  },
  {
    name: 'xidmprecord',
    arity: 5,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.6.2',
    syntax: 'key producer-id idempotent-id id',
    summary: "Remembers a producer's id for an existing entry. An AOF from Redis has this command.",
    run: record,
  },
];
