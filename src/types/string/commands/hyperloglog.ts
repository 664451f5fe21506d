import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, echoed } from '../../../core/command/errors.ts';
import { firstKey, keyAt, keysFrom } from '../../../core/command/key-specs.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { HyperLogLog } from '../hyperloglog/hyperloglog.ts';
import { emptyRanks, estimateRanks, offerFor, type Ranks } from '../hyperloglog/registers.ts';
import { findHyperLogLogFault } from '../hyperloglog/self-test.ts';
import { CorruptRegisters } from '../hyperloglog/sparse.ts';

const NOT_A_HYPERLOGLOG = new CommandError('WRONGTYPE Key is not a valid HyperLogLog string value.');
const CORRUPT = new CommandError('INVALIDOBJ Corrupted HLL object detected', 'damaged-value');

function checked(value: HyperLogLog | undefined): HyperLogLog | undefined {
  if (value !== undefined && !value.hasValidHeader) throw NOT_A_HYPERLOGLOG;
  return value;
}

function reportingCorruption(run: (call: Call) => void): (call: Call) => void {
  return (call) => {
    try {
      run(call);
    } catch (error) {
      throw error instanceof CorruptRegisters ? CORRUPT : error;
    }
  };
}

/** The highest rank that each register has under any of the keys, and whether any of those is dense. */
function unite(db: Database, keys: Slice[]): { ranks: Ranks; hasDense: boolean } {
  const ranks = emptyRanks('union');
  let hasDense = false;
  for (const key of keys) {
    const part = checked(db.read(key, HyperLogLog));
    part?.mergeInto(ranks);
    if (part?.isDense) hasDense = true;
  }
  return { ranks, hasDense };
}

function add({ db, args, reply }: Call): void {
  const key = args.bytes(1);
  const existing = checked(db.edit(key, HyperLogLog));
  const value = existing ?? db.create(key, HyperLogLog);
  if (existing === undefined) {
    value.dropCachedCount();
    value.edit.changed('pfadd');
  }
  for (let at = 2; at < args.count; at++) if (value.take(offerFor(args.bytes(at)))) value.edit.changed('pfadd');
  reply.integer(Number(value.edit.isTouched));
}

function countOne(db: Database, key: Slice): Int64 {
  const value = checked(db.read(key, HyperLogLog));
  if (value === undefined) return 0;
  const { cachedCount } = value;
  if (cachedCount !== undefined) return cachedCount;
  const edited = db.editFound(key, value.record, HyperLogLog);
  const count = edited.recount();
  edited.edit.touched(undefined, 1);
  return count;
}

function count({ db, args, reply }: Call): void {
  reply.integer(args.count > 2 ? estimateRanks(unite(db, args.range(1)).ranks) : countOne(db, args.bytes(1)));
}

function merge({ db, args, reply }: Call): void {
  const key = args.bytes(1);
  const { ranks, hasDense } = unite(db, args.range(1));
  const target = db.editOrCreate(key, HyperLogLog);
  if (hasDense) target.makeDense();
  target.raiseTo(ranks);
  target.edit.changed('pfadd');
  reply.ok();
}

function debug({ db, args, reply }: Call): void {
  const key = args.bytes(2);
  const value = checked(db.edit(key, HyperLogLog));
  if (value === undefined) throw new CommandError('ERR The specified key does not exist');
  if (args.is(1, 'encoding')) {
    reply.status(value.isDense ? 'dense' : 'sparse');
  } else if (args.is(1, 'decode')) {
    if (value.isDense) throw new CommandError('ERR HLL encoding is not sparse');
    reply.text(value.describeRuns());
  } else if (args.is(1, 'todense') || args.is(1, 'getreg')) {
    const wasSparse = value.makeDense();
    if (wasSparse) value.edit.touched(undefined, 1);
    reply.value(args.is(1, 'getreg') ? [...value.ranks()] : Number(wasSparse));
  } else {
    throw new CommandError(`ERR Unknown PFDEBUG subcommand '${echoed(args.bytes(1))}'`);
  }
}

export const hyperLogLogCommands = family({ group: 'hyperloglog', categories: ['hyperloglog'] }, [
  {
    name: 'pfadd',
    arity: -2,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '2.8.9',
    syntax: 'key [element ...]',
    summary: 'Adds elements to a HyperLogLog, and tells whether its estimate may have changed.',
    run: reportingCorruption(add),
  },
  {
    name: 'pfcount',
    arity: -2,
    flags: Flag.Readonly | Flag.MayReplicate,
    keys: [keysFrom(1, {}, 'RW', 'access')],
    since: '2.8.9',
    syntax: 'key [key ...]',
    summary: 'Estimates how many distinct elements one HyperLogLog, or several together, have seen.',
    run: reportingCorruption(count),
  },
  {
    name: 'pfmerge',
    arity: -2,
    flags: Flag.Write | Flag.DenyOom,
    keys: [keyAt(1, 'RW', 'access', 'insert'), keysFrom(2, {}, 'RO', 'access')],
    since: '2.8.9',
    syntax: 'destkey [sourcekey ...]',
    summary: 'Adds to a HyperLogLog all that others have seen.',
    run: reportingCorruption(merge),
  },
  {
    name: 'pfdebug',
    arity: 3,
    flags: Flag.Write | Flag.DenyOom | Flag.Admin,
    keys: [keyAt(2, 'RW', 'access')],
    since: '2.8.9',
    syntax: '<GETREG | DECODE | ENCODING | TODENSE> key',
    summary: 'Shows the inside of a HyperLogLog, or makes it dense.',
    run: reportingCorruption(debug),
  },
  {
    name: 'pfselftest',
    arity: 1,
    flags: Flag.Admin,
    since: '2.8.9',
    syntax: '',
    summary: 'Checks the encodings and the accuracy of HyperLogLog.',
    run({ db, reply }) {
      const fault = findHyperLogLogFault(db.store);
      if (fault !== undefined) throw new CommandError(`ERR TESTFAILED ${fault}`);
      reply.ok();
    },
  },
]);
