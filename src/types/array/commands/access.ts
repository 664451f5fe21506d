/** What the commands on arrays share. */

import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { INT64_MAX, parseUint64 } from '../../../numbers/int64.ts';
import { ArrayValue } from '../array-value.ts';
import { distanceBetween, IndexRange, MAX_INDEX } from '../indexes.ts';
import type { SparseArray } from '../sparse-array.ts';

export const ARRAY_FAMILY = { group: 'array', title: 'Arrays', categories: ['array'] };

const INVALID_INDEX = new CommandError('ERR invalid array index');
const LIMIT_NOT_POSITIVE = new CommandError('ERR LIMIT must be positive');

export function readIndex(args: Args, at: number, max = MAX_INDEX): Int64 {
  const index = parseUint64(args.bytes(at));
  if (index === undefined || (typeof index === 'bigint' && index > max)) throw INVALID_INDEX;
  return index;
}

/** Every `step`th argument from `from` on. All are checked before any is used. */
export function readIndexes(args: Args, from: number, step = 1): Int64[] {
  const indexes: Int64[] = [];
  for (let at = from; at < args.count; at += step) indexes.push(readIndex(args, at));
  return indexes;
}

export function readRange(args: Args, at: number): IndexRange {
  return new IndexRange(readIndex(args, at), readIndex(args, at + 1));
}

export function readLimit(args: Args, at: number): number {
  const limit = args.integer(at);
  if (limit <= 0) throw LIMIT_NOT_POSITIVE;
  return limit;
}

export function readElements({ db, args }: Call): SparseArray | undefined {
  return db.read(args.bytes(1), ArrayValue)?.elements;
}

/** RESP's integers are signed, so an index of 2^63 or more goes as a big number, which in RESP2 is text. */
export function replyIndex(reply: Reply, index: Int64): void {
  if (typeof index === 'bigint' && index > INT64_MAX) reply.bigNumber(String(index));
  else reply.integer(index);
}

/** Writes an element or a null for each index of a range. */
export function replyEachIndex(reply: Reply, array: SparseArray | undefined, range: IndexRange): void {
  let written = 0;
  const { start, length } = range;
  array?.forEach(range, (index, element) => {
    for (const place = distanceBetween(start, index); written < place; written++) reply.null();
    reply.bulk(element);
    written++;
  });
  for (; written < length; written++) reply.null();
}
