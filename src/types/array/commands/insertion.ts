import type { Slice } from '../../../bytes/slice.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { UINT64_MAX } from '../../../numbers/int64.ts';
import { ArrayValue } from '../array-value.ts';
import { IndexRange, MAX_INDEX, offsetIndex, wrapIndex } from '../indexes.ts';
import { newestIndexOf, resizeRing } from '../ring.ts';
import type { SparseArray } from '../sparse-array.ts';
import { ARRAY_FAMILY, readElements, readIndex, replyEachIndex, replyIndex } from './access.ts';

const INSERT_OVERFLOW = new CommandError('ERR insert index overflow');
const INVALID_SIZE = new CommandError('ERR invalid size');
const SIZE_NOT_POSITIVE = new CommandError('ERR size must be positive');
const INVALID_COUNT = new CommandError('ERR invalid COUNT');

function insertAt(array: SparseArray, index: Int64, element: Slice): void {
  array.set(index, element);
  array.nextIndex = offsetIndex(index, 1);
}

/** The indexes of the `count` newest places of a ring, oldest first: one range, or two if they wrap around. */
function newestRanges(array: SparseArray, count: number): [Int64, Int64][] {
  const newest = newestIndexOf(array);
  if (count - 1 <= newest) return [[offsetIndex(newest, 1 - count), newest]];
  const { length } = array;
  return [
    [offsetIndex(length, Number(newest) + 1 - count), offsetIndex(length, -1)],
    [0, newest],
  ];
}

export const arrayInsertionCommands = family(ARRAY_FAMILY, [
  {
    name: 'arinsert',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.8.0',
    syntax: 'key value [value ...]',
    summary: "Sets elements at an array's cursor, moves it on, and gives the last index written.",
    run({ db, args, reply }) {
      const { elements, edit } = db.editOrCreate(args.bytes(1), ArrayValue);
      const lastIndex = offsetIndex(elements.nextIndex, args.count - 3);
      if (typeof lastIndex === 'bigint' && lastIndex > MAX_INDEX) throw INSERT_OVERFLOW;
      for (let at = 2; at < args.count; at++) insertAt(elements, elements.nextIndex, args.bytes(at));
      edit.changed('arinsert', args.count - 2);
      replyIndex(reply, lastIndex);
    },
  },
  {
    name: 'arring',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom,
    keys: firstKey('RW', 'update'),
    since: '8.8.0',
    syntax: 'key size value [value ...]',
    summary: 'Like ARINSERT, but wraps around at a size, so that the array keeps the newest elements.',
    run({ db, args, reply }) {
      const size = args.int64(2, INVALID_SIZE);
      if (size <= 0) throw SIZE_NOT_POSITIVE;
      const { elements, edit } = db.editOrCreate(args.bytes(1), ArrayValue);
      resizeRing(elements, size);
      for (let at = 3; at < args.count; at++) insertAt(elements, wrapIndex(elements.nextIndex, size), args.bytes(at));
      edit.changed('arring', args.count - 3);
      replyIndex(reply, offsetIndex(elements.nextIndex, -1));
    },
  },
  {
    name: 'arnext',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key',
    summary: 'Gives the index at which ARINSERT would go on.',
    run(call) {
      const index = readElements(call)?.nextIndex ?? 0;
      if (index > MAX_INDEX) call.reply.null();
      else replyIndex(call.reply, index);
    },
  },
  {
    name: 'arseek',
    arity: 3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.8.0',
    syntax: 'key index',
    summary: 'Moves the cursor of ARINSERT and ARRING.',
    run({ db, args, reply }) {
      const index = readIndex(args, 2, UINT64_MAX);
      const array = db.edit(args.bytes(1), ArrayValue);
      if (array === undefined) return reply.integer(0);
      array.elements.nextIndex = index;
      array.edit.changed('arseek');
      reply.integer(1);
    },
  },
  {
    name: 'arlastitems',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key count [REV]',
    summary: 'Gives the elements that were inserted last: oldest first, or with REV newest first.',
    run(call) {
      const { args, reply } = call;
      const wanted = args.integer(2, INVALID_COUNT);
      if (wanted <= 0) return reply.array(0);
      if (args.count > 4) throw wrongArgumentCount('arlastitems');
      const isReverse = args.count === 4;
      if (isReverse && !args.is(3, 'rev')) throw SYNTAX_ERROR;
      const array = readElements(call);
      if (array === undefined) return reply.array(0);
      const count = Math.min(wanted, array.count);
      const ranges = newestRanges(array, count);
      reply.array(count);
      for (const [low, high] of isReverse ? ranges.reverse() : ranges) {
        replyEachIndex(reply, array, isReverse ? new IndexRange(high, low) : new IndexRange(low, high));
      }
    },
  },
]);
