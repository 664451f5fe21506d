import { Flag, family } from '../../../core/command/command.ts';
import { NO_SUCH_KEY, SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import type { ReplyValue } from '../../../core/command/reply.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { ArrayValue } from '../array-value.ts';
import { IndexRange, MAX_INDEX, offsetIndex, SPANS } from '../indexes.ts';
import type { SparseArray } from '../sparse-array.ts';
import { ARRAY_FAMILY, readElements, readIndex, readIndexes, replyIndex } from './access.ts';

const INDEX_OVERFLOW = new CommandError('ERR array index overflow');

/** In the terms of Redis's own layout, a slice is a leaf. One that is more than half full counts as dense. */
function describeLeaves(array: SparseArray): Record<string, ReplyValue> {
  const sizes = array.countLeavesBySize().map((leafCount, size) => ({ leafCount, size }));
  const [sparse, dense] = [sizes.slice(0, SPANS[1] / 2 + 1), sizes.slice(SPANS[1] / 2 + 1)].map((part) => {
    const count = part.reduce((sum, { leafCount }) => sum + leafCount, 0);
    return { count, meanSize: part.reduce((sum, { leafCount, size }) => sum + leafCount * size, 0) / (count || 1) };
  });
  return {
    'dense-slices': dense.count,
    'sparse-slices': sparse.count,
    'avg-dense-size': (reply) => reply.double(dense.count > 0 ? SPANS[1] : 0),
    'avg-dense-fill': (reply) => reply.double(dense.meanSize / SPANS[1]),
    'avg-sparse-size': (reply) => reply.double(sparse.meanSize),
  };
}

export const arrayElementCommands = family(ARRAY_FAMILY, [
  {
    name: 'arset',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.8.0',
    syntax: 'key index value [value ...]',
    summary: 'Sets elements from an index on, and counts the indexes that were empty.',
    run({ db, args, reply }) {
      const start = readIndex(args, 2);
      const count = args.count - 3;
      if (typeof start === 'bigint' && offsetIndex(start, count - 1) > MAX_INDEX) throw INDEX_OVERFLOW;
      const { elements, edit } = db.editOrCreate(args.bytes(1), ArrayValue);
      const countBefore = elements.count;
      for (let done = 0; done < count; done++) elements.set(offsetIndex(start, done), args.bytes(3 + done));
      edit.changed('arset', count);
      reply.integer(elements.count - countBefore);
    },
  },
  {
    name: 'armset',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '8.8.0',
    syntax: 'key index value [index value ...]',
    summary: 'Sets elements at any indexes, and counts those that were empty.',
    run({ db, args, reply }) {
      if (args.count % 2 !== 0) throw wrongArgumentCount('armset');
      const indexes = readIndexes(args, 2, 2);
      const { elements, edit } = db.editOrCreate(args.bytes(1), ArrayValue);
      const countBefore = elements.count;
      for (let done = 0; done < indexes.length; done++) elements.set(indexes[done], args.bytes(3 + 2 * done));
      edit.changed('armset', indexes.length);
      reply.integer(elements.count - countBefore);
    },
  },
  {
    name: 'arget',
    arity: 3,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key index',
    summary: 'Gives the element at an index.',
    run(call) {
      const elements = readElements(call);
      const index = readIndex(call.args, 2);
      call.reply.bulkOrNull(elements?.get(index));
    },
  },
  {
    name: 'armget',
    arity: -3,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key index [index ...]',
    summary: 'Gives the elements at several indexes.',
    run(call) {
      const elements = readElements(call);
      const indexes = readIndexes(call.args, 2);
      call.reply.array(indexes.length);
      for (const index of indexes) call.reply.bulkOrNull(elements?.get(index));
    },
  },
  {
    name: 'ardel',
    arity: -3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    since: '8.8.0',
    syntax: 'key index [index ...]',
    summary: 'Empties indexes, and counts the elements that were there. No other element moves.',
    run({ db, args, reply }) {
      const indexes = readIndexes(args, 2);
      const array = db.edit(args.bytes(1), ArrayValue);
      for (const index of indexes) array?.edit.changed('ardel', array.elements.remove(new IndexRange(index, index)));
      reply.integer(array?.edit.changeCount ?? 0);
    },
  },
  {
    name: 'arlen',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key',
    summary: 'Gives the greatest index in use, plus one.',
    run: (call) => replyIndex(call.reply, readElements(call)?.length ?? 0),
  },
  {
    name: 'arcount',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key',
    summary: 'Counts the elements of an array.',
    run: (call) => call.reply.integer(readElements(call)?.count ?? 0),
  },
  {
    name: 'arinfo',
    arity: -2,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key [FULL]',
    summary: 'Describes an array and its layout.',
    run(call) {
      const isFull = call.args.count > 2;
      if (isFull && (call.args.count > 3 || !call.args.is(2, 'full'))) throw SYNTAX_ERROR;
      const array = readElements(call);
      if (array === undefined) throw NO_SUCH_KEY;
      call.reply.value({
        count: array.count,
        len: (reply) => replyIndex(reply, array.length),
        'next-insert-index': (reply) => replyIndex(reply, array.nextIndex > MAX_INDEX ? 0 : array.nextIndex),
        slices: array.leafCount,
        'directory-size': array.levelCount,
        'super-dir-entries': 0,
        'slice-size': SPANS[1],
        ...(isFull && describeLeaves(array)),
      });
    },
  },
]);
