import type { Slice } from '../../../bytes/slice.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Aggregator } from '../aggregators.ts';
import { Bitwise, Extreme, Sum } from '../aggregators.ts';
import { ArrayValue } from '../array-value.ts';
import type { IndexRange } from '../indexes.ts';
import type { SparseArray } from '../sparse-array.ts';
import { ARRAY_FAMILY, readElements, readLimit, readRange, replyEachIndex, replyIndex } from './access.ts';

const MAX_RANGE_LENGTH = 1_000_000;
const RANGE_TOO_LONG = new CommandError(`ERR range exceeds maximum of ${MAX_RANGE_LENGTH} items`);
const UNKNOWN_OPERATION = new CommandError('ERR unknown operation');
const MATCH_NEEDS_VALUE = new CommandError('ERR MATCH requires a value argument');

const NUMERIC_OPERATIONS = new Map<string, () => Aggregator>([
  ['sum', () => new Sum()],
  ['min', () => new Extreme(-1)],
  ['max', () => new Extreme(1)],
  ['and', () => new Bitwise((a, b) => a & b)],
  ['or', () => new Bitwise((a, b) => a | b)],
  ['xor', () => new Bitwise((a, b) => a ^ b)],
]);

function countEqual(array: SparseArray | undefined, range: IndexRange, value: Slice): number {
  let count = 0;
  array?.forEach(range, (_, element) => {
    if (element.equals(value)) count++;
  });
  return count;
}

export const arrayRangeCommands = family(ARRAY_FAMILY, [
  {
    name: 'argetrange',
    arity: 4,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key start end',
    summary: 'Gives an element or a null for each index of a range, backwards if the end is the lower.',
    run(call) {
      const range = readRange(call.args, 2);
      const array = readElements(call);
      if (range.length > MAX_RANGE_LENGTH) throw RANGE_TOO_LONG;
      call.reply.array(range.length);
      replyEachIndex(call.reply, array, range);
    },
  },
  {
    name: 'arscan',
    arity: -4,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key start end [LIMIT limit]',
    summary: 'Gives the elements in a range with their indexes, and passes over empty indexes.',
    run(call) {
      const { args, reply } = call;
      const range = readRange(args, 2);
      if (args.count !== 4 && args.count !== 6) throw wrongArgumentCount('arscan');
      if (args.count === 6 && !args.is(4, 'limit')) throw SYNTAX_ERROR;
      const limit = args.count === 6 ? readLimit(args, 5) : Number.POSITIVE_INFINITY;
      const array = readElements(call);
      const end = reply.begin('array');
      let count = 0;
      array?.forEach(range, (index, element) => {
        reply.array(2);
        replyIndex(reply, index);
        reply.bulk(element);
        return ++count < limit;
      });
      end(count);
    },
  },
  {
    name: 'ardelrange',
    arity: -4,
    flags: Flag.Write,
    keys: firstKey('RW', 'delete'),
    since: '8.8.0',
    syntax: 'key start end [start end ...]',
    summary: 'Empties ranges of indexes, and counts the elements that were there.',
    run({ db, args, reply }) {
      if (args.count % 2 !== 0) throw wrongArgumentCount('ardelrange');
      const ranges: IndexRange[] = [];
      for (let at = 2; at < args.count; at += 2) ranges.push(readRange(args, at));
      const array = db.edit(args.bytes(1), ArrayValue);
      for (const range of ranges) array?.edit.changed('ardelrange', array.elements.remove(range));
      reply.integer(array?.edit.changeCount ?? 0);
    },
  },
  {
    name: 'arop',
    arity: -5,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.8.0',
    syntax: 'key start end <SUM | MIN | MAX | AND | OR | XOR | MATCH value | USED>',
    summary: 'Combines the numbers in a range, or counts its elements: all of them, or those equal to a value.',
    run(call) {
      const { args, reply } = call;
      const range = readRange(args, 2);
      if (args.is(4, 'match')) {
        if (args.count !== 6) throw MATCH_NEEDS_VALUE;
        return reply.integer(countEqual(readElements(call), range, args.bytes(5)));
      }
      const aggregator = NUMERIC_OPERATIONS.get(args.word(4))?.();
      if (aggregator === undefined && !args.is(4, 'used')) throw UNKNOWN_OPERATION;
      if (args.count !== 5) throw wrongArgumentCount('arop');
      const array = readElements(call);
      if (aggregator === undefined) return reply.integer(array?.countIn(range) ?? 0);
      array?.forEach(range, (_, element) => aggregator.add(element));
      reply.value(aggregator.result ?? null);
    },
  },
]);
