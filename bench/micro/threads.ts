// What a command costs the core thread and an I/O worker, without the kernel's sockets.
import { createHash } from 'node:crypto';
import { Random } from '../../src/numbers/random.ts';
import { mix, preparation } from '../lib/command-mix.js';
import { benchmarkKey, encode } from '../lib/load.js';
import { LIMITER } from '../lib/workloads.js';
import { Rig } from './rig.ts';

type Words = readonly (string | number)[];

import { median } from '../lib/median.js';

const PIPELINE = 16;
const READS_PER_TURN = 16;
const COMMANDS_PER_TURN = PIPELINE * READS_PER_TURN;
const TURN_COUNT = 200;
/** A shared machine has slow spells of many seconds, so each figure is the median of several passes over all cases. */
const PASS_COUNT = 5;
const MIX_COUNT = 1000;
const READ_BYTES = 64 * 1024;
const KEY_COUNT = 1_000_000;
const VALUE = 'x'.repeat(16);

const LIMITER_SHA = createHash('sha1').update(LIMITER).digest('hex');

const UNBATCHED = 'GET among 1,000,000 keys, without batched look-ups';

const UNPIPELINED = 'GET among 1,000,000 keys, one to a read';

const random = new Random(1);
const key = (count = KEY_COUNT) => benchmarkKey(random.below(count));

/** In order, on one server: a pop takes what the push before it left. */
const CASES: Record<string, () => Words> = {
  PING: () => ['PING'],
  'GET among 1,000 keys': () => ['GET', key(1000)],
  'GET among 1,000,000 keys': () => ['GET', key()],
  [UNBATCHED]: () => ['GET', key()],
  [UNPIPELINED]: () => ['GET', key()],
  'SET among 1,000 keys': () => ['SET', key(1000), VALUE],
  'SET among 1,000,000 keys': () => ['SET', key(), VALUE],
  'SET with EX': () => ['SET', `expiring:${key(100_000)}`, VALUE, 'EX', 3600],
  INCR: () => ['INCR', `counter:${key(100_000)}`],
  LPUSH: () => ['LPUSH', 'list', VALUE],
  'LRANGE of 10': () => ['LRANGE', 'list', 0, 9],
  'LRANGE of 100': () => ['LRANGE', 'list', 0, 99],
  RPOP: () => ['RPOP', 'list'],
  SADD: () => ['SADD', 'set', key(100 * KEY_COUNT)],
  SPOP: () => ['SPOP', 'set'],
  HSET: () => ['HSET', 'hash', key(), VALUE],
  'HSET of 3 fields in a new key': () => [
    'HSET',
    `new:${key(100 * KEY_COUNT)}`,
    'name',
    VALUE,
    'email',
    VALUE,
    'age',
    7,
  ],
  'HINCRBY among small hashes': () => ['HINCRBY', `small:${key(100_000)}`, `field:${random.below(4)}`, 1],
  'HGETALL among small hashes': () => ['HGETALL', `small:${key(100_000)}`],
  ZADD: () => ['ZADD', 'sorted', random.below(KEY_COUNT), key(100 * KEY_COUNT)],
  ZPOPMIN: () => ['ZPOPMIN', 'sorted'],
  XADD: () => ['XADD', 'stream', '*', 'field', VALUE],
  'a rate limiter script': () => ['EVALSHA', LIMITER_SHA, 1, `limit:${key()}`, 600_000, 100],
};

function toReads(commands: readonly Words[]): Buffer[] {
  const input = Buffer.from(commands.map(encode).join(''), 'latin1');
  const length = Math.ceil(input.length / READ_BYTES);
  return Array.from({ length }, (_, index) => input.subarray(index * READ_BYTES, (index + 1) * READ_BYTES));
}

function prepareRig(): Rig {
  const rig = new Rig();
  rig.onCore(toReads(preparation()));
  for (let turn = 0; turn < MIX_COUNT; turn++) {
    const reads = toReads(mix(`own:${turn % 100}`, turn));
    if (turn % 2 === 0) rig.onCore(reads);
    else rig.throughRings(reads);
  }
  rig.onCore(
    toReads([
      ['FLUSHALL', 'SYNC'],
      ['SCRIPT', 'LOAD', LIMITER],
    ]),
  );
  for (let first = 0; first < KEY_COUNT; first += 1000) {
    rig.onCore(toReads(Array.from({ length: 1000 }, (_, index) => ['SET', benchmarkKey(first + index), VALUE])));
  }
  return rig;
}

function measure(rig: Rig, commandFor: () => Words, depth: number): number[] {
  const turn = () =>
    Array.from({ length: COMMANDS_PER_TURN / depth }, () => toReads(Array.from({ length: depth }, commandFor))[0]);
  const shared = Array.from({ length: TURN_COUNT }, turn).map((reads) => rig.throughRings(reads));
  const alone = Array.from({ length: TURN_COUNT }, turn).map((reads) => rig.onCore(reads));
  const columns = [shared.map(({ coreMs }) => coreMs), shared.map(({ workerMs }) => workerMs), alone];
  return columns.map((samples) => (samples.sort((a, b) => a - b)[TURN_COUNT / 2] * 1e6) / COMMANDS_PER_TURN);
}

/** Returns the number of cases that ran. */
export function timeThreads(match: RegExp): number {
  const cases = Object.entries(CASES).filter(([title]) => match.test(title));
  if (cases.length === 0) return 0;
  const rig = prepareRig();
  console.log(`Nanoseconds a command at pipeline ${PIPELINE}\n    core  worker  core alone`);
  const { prefetcher } = rig.core.keyspace.context;
  const { windowSize } = prefetcher;
  const passes = Array.from({ length: PASS_COUNT }, () =>
    cases.map(([title, commandFor]) => {
      prefetcher.windowSize = title === UNBATCHED ? 0 : windowSize;
      return measure(rig, commandFor, title === UNPIPELINED ? 1 : PIPELINE);
    }),
  );
  for (const [index, [title]] of cases.entries()) {
    const medians = passes[0][index].map((_, column) => median(passes.map((pass) => pass[index][column])));
    console.log(`${medians.map((nanoseconds) => nanoseconds.toFixed(0).padStart(8)).join('')}      ${title}`);
  }
  return cases.length;
}
