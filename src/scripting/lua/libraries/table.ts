import { type Arguments, functionAt, intAt, stringAt, tableAt } from '../arguments.ts';
import { callBack, callBackWithPair } from '../calls.ts';
import { libraryError } from '../errors.ts';
import { spend, TextBuilder } from '../meter.ts';
import { checkWritable, isLess } from '../operators.ts';
import type { Table } from '../table.ts';
import { asString, isTruthy, NOTHING, type Results, typeName, type Value } from '../values.ts';
import type { Library } from './library.ts';

type Order = (a: Value, b: Value) => boolean;

/** A shorter list is not worth the copy, and a longer one would keep other clients waiting for their BUSY. */
const MIN_NATIVE_SORT_LENGTH = 64;
const MAX_NATIVE_SORT_LENGTH = 2 ** 20;

function put(table: Table, index: number, value: Value): void {
  checkWritable(table);
  spend(1);
  table.set(index, value);
}

function insert(...args: Arguments): Results {
  const table = tableAt(args, 1);
  const end = table.length + 1;
  if (args.length !== 2 && args.length !== 3) throw libraryError("wrong number of arguments to 'insert'");
  const position = args.length === 2 ? end : intAt(args, 2);
  for (let index = end; index > position; index--) put(table, index, table.get(index - 1));
  put(table, position, args[args.length - 1]);
  return NOTHING;
}

function remove(...args: Arguments): Results {
  const table = tableAt(args, 1);
  const last = table.length;
  const position = intAt(args, 2, last);
  if (position < 1 || position > last) return NOTHING;
  const removed = table.get(position);
  for (let index = position; index < last; index++) put(table, index, table.get(index + 1));
  put(table, last, undefined);
  return removed;
}

function concat(...args: Arguments): string {
  const separator = stringAt(args, 2, '');
  const table = tableAt(args, 1);
  const from = intAt(args, 3, 1);
  const to = intAt(args, 4, table.length);
  const text = new TextBuilder();
  for (let index = from; index <= to; index++) {
    const value = table.get(index);
    const piece = asString(value);
    if (piece === undefined) {
      throw libraryError(`invalid value (${typeName(value)}) at index ${index} in table for 'concat'`);
    }
    text.add(piece);
    if (index < to) text.add(separator);
  }
  return text.finish();
}

/**
 * Quicksort around a median of three. It is not stable, so it must compare and swap just as Lua does for equal items
 * to end up in the same order.
 */
class Sorter {
  constructor(
    private readonly table: Table,
    private readonly isBefore: Order,
  ) {}

  sort(start: number, end: number): void {
    for (let low = start, high = end; low < high; ) {
      const middle = (low + high) >>> 1;
      this.order(low, high);
      if (high - low === 1) return;
      if (!this.order(low, middle)) this.order(middle, high);
      if (high - low === 2) return;
      const split = this.partition(low, middle, high);
      if (split - low < high - split) {
        this.sort(low, split - 1);
        low = split + 1;
      } else {
        this.sort(split + 1, high);
        high = split - 1;
      }
    }
  }

  /** Returns where the pivot ends up. */
  private partition(low: number, middle: number, high: number): number {
    const { table, isBefore } = this;
    const pivot = table.get(middle);
    this.swap(middle, high - 1);
    for (let up = low, down = high - 1; ; this.swap(up, down)) {
      while (isBefore(table.get(++up), pivot)) checkOrder(up <= high);
      while (isBefore(pivot, table.get(--down))) checkOrder(down >= low);
      if (down >= up) continue;
      this.swap(high - 1, up);
      return up;
    }
  }

  /** Returns whether the two had to be swapped. */
  private order(first: number, second: number): boolean {
    const isReversed = this.isBefore(this.table.get(second), this.table.get(first));
    if (isReversed) this.swap(first, second);
    return isReversed;
  }

  private swap(first: number, second: number): void {
    const { table } = this;
    const held = table.get(first);
    put(table, first, table.get(second));
    put(table, second, held);
  }
}

function checkOrder(isWithinBounds: boolean): void {
  if (!isWithinBounds) throw libraryError('invalid order function for sorting');
  spend(1);
}

/** Equal numbers cannot be told apart, but for -0 and NaN, so any way of sorting others gives Lua's result. */
function trySortingNumbers(table: Table): boolean {
  const { length } = table;
  if (length < MIN_NATIVE_SORT_LENGTH || length > MAX_NATIVE_SORT_LENGTH) return false;
  const numbers = new Float64Array(length);
  for (let index = 0; index < length; index++) {
    const item = table.get(index + 1);
    if (typeof item !== 'number' || Number.isNaN(item) || Object.is(item, -0)) return false;
    numbers[index] = item;
  }
  spend(length);
  numbers.sort();
  // With no tick spent here, a script that is stopped loses no item.
  for (let index = 0; index < length; index++) table.set(index + 1, numbers[index]);
  return true;
}

function sort(...args: Arguments): Results {
  const table = tableAt(args, 1);
  const comparer = args[1] === undefined ? undefined : functionAt(args, 2);
  if (!comparer && trySortingNumbers(table)) return NOTHING;
  new Sorter(table, comparer ? (a, b) => isTruthy(callBackWithPair(comparer, a, b)) : isLess).sort(1, table.length);
  return NOTHING;
}

export const tableLibrary: Library = {
  ...{ insert, remove, concat, sort },
  getn: (...args) => tableAt(args, 1).length,
  setn(...args) {
    tableAt(args, 1);
    throw libraryError("'setn' is obsolete");
  },
  maxn(...args) {
    let max = 0;
    tableAt(args, 1).walk((key) => {
      if (typeof key === 'number' && key > max) max = key;
    });
    return max;
  },
  foreach(...args) {
    const [table, visit] = [tableAt(args, 1), functionAt(args, 2)];
    let result: Value;
    const isExhausted = table.walk((key, value) => {
      result = callBack(visit, key, value);
      return result === undefined;
    });
    return isExhausted ? NOTHING : result;
  },
  foreachi(...args) {
    const [table, visit] = [tableAt(args, 1), functionAt(args, 2)];
    for (let index = 1, { length } = table; index <= length; index++) {
      const result = callBack(visit, index, table.get(index));
      if (result !== undefined) return result;
    }
    return NOTHING;
  },
};
