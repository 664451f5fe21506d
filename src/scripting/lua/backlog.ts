/**
 * Lua hashes whole-number keys that come out of order or with gaps, as in a memo, a histogram or a list filled from its
 * end, and moves them all at each resize. Where they land shows only in a traversal or a length, which many such tables
 * never have. So while those are a table's only keys, its values are kept in a plain array, with the order in which
 * their keys came. Storing them in that order later gives the very layout that storing them at once would have.
 */
import { spend } from './meter.ts';
import { bitsFor, blankSlots, isIndexUpTo, type KeyCensus, MAX_SLOTS } from './slots.ts';
import type { Table } from './table.ts';
import type { Value } from './values.ts';

/** Fewer keys are quickly hashed. */
const MIN_HASHED_KEYS = 16;
/** The greatest key may be so many times the number of keys. */
const MAX_SPREAD = 8;
/** Low enough that laying the keys out cannot overflow the table. */
const MAX_KEY = MAX_SLOTS / 4;

function maxKeyAmong(keyCount: number): number {
  return Math.min(keyCount * MAX_SPREAD, MAX_KEY);
}

export function suitsBacklog({ keyCount, indexCount, arrayKeyCount, maxIndex }: KeyCensus): boolean {
  return keyCount - arrayKeyCount >= MIN_HASHED_KEYS && indexCount === keyCount && maxIndex <= maxKeyAmong(keyCount);
}

export class Backlog {
  /** Of the keys from 1 on. */
  private values: Value[];
  private readonly keys: number[] = [];

  /** `base` has the entries that are laid out already, whose keys are whole numbers up to `maxKey`. */
  constructor(
    private readonly base: Table,
    maxKey: number,
  ) {
    this.values = blankSlots(1 << bitsFor(maxKey));
    base.walk((key, value) => this.tryStore(key, value));
  }

  get(key: Value): Value {
    return isIndexUpTo(key, this.values.length) ? this.values[key - 1] : undefined;
  }

  /** Returns false for a nil, and for a key that is out of its reach. */
  tryStore(key: Value, value: Value): boolean {
    if (value === undefined || !(isIndexUpTo(key, this.values.length) || this.tryGrowingFor(key))) return false;
    const index = (key as number) - 1;
    if (this.values[index] === undefined) this.keys.push(index + 1);
    this.values[index] = value;
    return true;
  }

  /** A table with all the entries. If the script is stopped in the middle, this can be called again. */
  layOut(): Table {
    for (const key of this.keys) {
      spend(1);
      this.base.set(key, this.values[key - 1]);
    }
    return this.base;
  }

  private tryGrowingFor(key: Value): boolean {
    if (!isIndexUpTo(key, maxKeyAmong(this.keys.length))) return false;
    const { values } = this;
    const longer = blankSlots(1 << bitsFor(key));
    for (let index = 0; index < values.length; index++) longer[index] = values[index];
    this.values = longer;
    return true;
  }
}
