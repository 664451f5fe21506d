import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError, INDEX_OUT_OF_RANGE, NO_SUCH_KEY, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { Columns, replyWithRows } from '../../../core/command/packed-replies.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { inlineBytesFor } from '../../../core/keyspace/packed-values.ts';
import { INT64_MAX } from '../../../numbers/int64.ts';
import { End, ListValue } from '../list-value.ts';
import type { Cursor } from '../sequence.ts';

export const LIST_TRAITS = { group: 'list', categories: ['list'] } as const;
/** By End. */
export const PUSH_EVENTS = ['lpush', 'rpush'];

const GROW = Flag.Write | Flag.DenyOom;
const UNLIMITED = Number.POSITIVE_INFINITY;

const ZERO_RANK = new CommandError(
  "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
    'or use negative to start from the end of the list',
);
const NEGATIVE_COUNT = new CommandError("ERR COUNT can't be negative");
const NEGATIVE_MAXLEN = new CommandError("ERR MAXLEN can't be negative");

const LPOS_OPTIONS = new Options({
  rank: parsed((args, at) => {
    const rank = readSignedCount(args, at);
    if (rank === 0) throw ZERO_RANK;
    return rank;
  }),
  count: parsed((args, at) => args.natural(at, NEGATIVE_COUNT)),
  maxlen: parsed((args, at) => args.natural(at, NEGATIVE_MAXLEN)),
});

function openForPush({ db, args }: Call): ListValue {
  const key = args.bytes(1);
  return db.edit(key, ListValue) ?? db.create(key, ListValue, inlineBytesFor(args, 2));
}

/** A count whose sign says which end it counts from. */
function readSignedCount(args: Args, at: number): number {
  return args.integerBetween(at, -INT64_MAX, INT64_MAX);
}

/** A negative index counts from the tail. */
function fromHead(index: number, length: number): number {
  return index < 0 ? length + index : index;
}

/** The part of an inclusive range of indexes that lies within a list. */
function clampRange(start: number, stop: number, length: number): { first: number; count: number } {
  const first = Math.max(fromHead(start, length), 0);
  const last = Math.min(fromHead(stop, length), length - 1);
  return first > last ? { first: 0, count: 0 } : { first, count: last - first + 1 };
}

export function replyWithElements(reply: Reply, cursor: Cursor, count: number): void {
  reply.array(count);
  cursor.visitRuns(count, (rows) => replyWithRows(reply, rows, Columns.First));
}

function push({ args, reply }: Call, list: ListValue | undefined, end: End): void {
  if (list !== undefined) {
    if (args.count === 3) list.pushOne(end, args.bytes(2));
    else list.push(end, args.range(2));
    list.edit.changed(PUSH_EVENTS[end], args.count - 2);
  }
  reply.integer(list?.length ?? 0);
}

function findPositions({ db, args, reply }: Call): void {
  const { rank = 1, count, maxlen } = LPOS_OPTIONS.read(args, 3);
  const list = db.read(args.bytes(1), ListValue);
  const wantedCount = (count ?? 1) || UNLIMITED;
  const indexes: number[] = [];
  if (list !== undefined) {
    const { length } = list;
    const reach = Math.min(maxlen || UNLIMITED, length);
    const cursor = list.cursorFrom(rank > 0 ? End.Head : End.Tail);
    for (let distance = 0, matchCount = 0; indexes.length < wantedCount; distance++) {
      distance += cursor.countUntil(args.bytes(2), reach - distance);
      if (distance === reach) break;
      if (++matchCount >= Math.abs(rank)) indexes.push(rank > 0 ? distance : length - 1 - distance);
    }
  }
  reply.value(count === undefined ? (indexes[0] ?? null) : indexes);
}

export const listCommands = family(LIST_TRAITS, [
  {
    name: 'lpush',
    arity: -3,
    flags: GROW | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '1.0.0',
    syntax: 'key element [element ...]',
    summary: 'Adds elements at the head of a list, one after the other.',
    run: (call) => push(call, openForPush(call), End.Head),
  },
  {
    name: 'rpush',
    arity: -3,
    flags: GROW | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '1.0.0',
    syntax: 'key element [element ...]',
    summary: 'Adds elements at the tail of a list.',
    run: (call) => push(call, openForPush(call), End.Tail),
  },
  {
    name: 'lpushx',
    arity: -3,
    flags: GROW | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '2.2.0',
    syntax: 'key element [element ...]',
    summary: 'Adds elements at the head of a list, but only if the list exists.',
    run: (call) => push(call, call.db.edit(call.args.bytes(1), ListValue), End.Head),
  },
  {
    name: 'rpushx',
    arity: -3,
    flags: GROW | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '2.2.0',
    syntax: 'key element [element ...]',
    summary: 'Adds elements at the tail of a list, but only if the list exists.',
    run: (call) => push(call, call.db.edit(call.args.bytes(1), ListValue), End.Tail),
  },
  {
    name: 'llen',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '1.0.0',
    syntax: 'key',
    summary: 'Gives the number of elements in a list.',
    run({ db, args, reply }) {
      reply.integer(db.read(args.bytes(1), ListValue)?.length ?? 0);
    },
  },
  {
    name: 'lindex',
    arity: 3,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key index',
    summary: 'Gives the element at an index of a list. Negative indexes count from the tail.',
    run({ db, args, reply }) {
      const list = db.read(args.bytes(1), ListValue);
      if (list === undefined) return reply.null();
      const index = fromHead(args.integer(2), list.length);
      reply.bulkOrNull(index >= 0 && index < list.length ? list.cursor(index).next() : undefined);
    },
  },
  {
    name: 'lrange',
    arity: 4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    syntax: 'key start stop',
    summary: 'Gives the elements of a list from one index to another, both included.',
    run({ db, args, reply }) {
      const start = args.integer(2);
      const stop = args.integer(3);
      const list = db.read(args.bytes(1), ListValue);
      if (list === undefined) return reply.array(0);
      const { first, count } = clampRange(start, stop, list.length);
      replyWithElements(reply, list.cursor(first), count);
    },
  },
  {
    name: 'lpos',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '6.0.6',
    syntax: 'key element [RANK rank] [COUNT num-matches] [MAXLEN len]',
    summary: 'Gives the indexes at which a list holds an element.',
    run: findPositions,
  },
  {
    name: 'lset',
    arity: 4,
    flags: GROW | Flag.Brief,
    keys: firstKey('RW', 'update'),
    since: '1.0.0',
    syntax: 'key index element',
    summary: 'Replaces the element at an index of a list.',
    run({ db, args, reply }) {
      const list = db.edit(args.bytes(1), ListValue);
      if (list === undefined) throw NO_SUCH_KEY;
      if (!list.replace(fromHead(args.integer(2), list.length), args.bytes(3))) throw INDEX_OUT_OF_RANGE;
      list.edit.changed('lset');
      reply.ok();
    },
  },
  {
    name: 'linsert',
    arity: 5,
    flags: GROW,
    keys: firstKey('RW', 'insert'),
    since: '2.2.0',
    syntax: 'key <BEFORE | AFTER> pivot element',
    summary: 'Inserts an element beside the first occurrence of another.',
    run({ db, args, reply }) {
      const isBefore = args.is(2, 'before');
      if (!isBefore && !args.is(2, 'after')) throw SYNTAX_ERROR;
      const list = db.edit(args.bytes(1), ListValue);
      if (list === undefined) return reply.integer(0);
      if (!list.insert(args.bytes(3), isBefore ? End.Head : End.Tail, args.bytes(4))) return reply.integer(-1);
      list.edit.changed('linsert');
      reply.integer(list.length);
    },
  },
  {
    name: 'lrem',
    arity: 4,
    flags: Flag.Write,
    keys: firstKey('RW', 'delete'),
    since: '1.0.0',
    syntax: 'key count element',
    summary: 'Removes so many occurrences of an element: from the tail if the count is negative, and all if it is 0.',
    run({ db, args, reply }) {
      const count = readSignedCount(args, 2);
      const list = db.edit(args.bytes(1), ListValue);
      if (list === undefined) return reply.integer(0);
      const removedCount = list.remove(args.bytes(3), Math.abs(count) || UNLIMITED, count < 0 ? End.Tail : End.Head);
      list.edit.changed('lrem', removedCount);
      reply.integer(removedCount);
    },
  },
  {
    name: 'ltrim',
    arity: 4,
    flags: Flag.Write | Flag.Brief,
    keys: firstKey('RW', 'delete'),
    since: '1.0.0',
    syntax: 'key start stop',
    summary: 'Keeps only the elements of a list from one index to another, both included.',
    run({ db, args, reply }) {
      const start = args.integer(2);
      const stop = args.integer(3);
      const list = db.edit(args.bytes(1), ListValue);
      if (list !== undefined) {
        const { length } = list;
        const { first, count } = clampRange(start, stop, length);
        list.trim(first, count);
        list.edit.isIdle = count === length;
        // A trim that removes nothing is still an event, and still breaks a WATCH.
        list.edit.touched('ltrim', length - count);
      }
      reply.ok();
    },
  },
]);
