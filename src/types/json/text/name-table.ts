/**
 * Finds the members of a large object: a number for each name, under a keyed hash of it. The names themselves stay in
 * the text, so the caller tells a true match from another name with the same hash. It uses linear probing.
 */

import { randomInt } from 'node:crypto';
import { Hasher } from '../../../bytes/hasher.ts';
import type { Region } from '../../../bytes/region.ts';

const FIRST_CAPACITY = 8;
const MAX_LOAD = 0.75;
const EMPTY = -1;

const hasher = new Hasher([randomInt(2 ** 31), randomInt(2 ** 31)]);

export function hashName(region: Region, start: number, end: number): number {
  return hasher.ofRange(region, start, end - start);
}

export class NameTable {
  private count = 0;
  /** Pairs of a hash and its number. */
  private slots = new Int32Array(2 * FIRST_CAPACITY).fill(EMPTY);

  get sizeBytes(): number {
    return this.slots.byteLength;
  }

  /** The first result that `match` gives for a number under this hash. */
  find<T>(hash: number, match: (number: number) => T | undefined): T | undefined {
    const { slots } = this;
    for (let at = this.homeOf(hash); slots[at] !== EMPTY; at = this.after(at)) {
      const found = slots[at] === hash ? match(slots[at + 1]) : undefined;
      if (found !== undefined) return found;
    }
    return undefined;
  }

  add(hash: number, number: number): void {
    if (2 * ++this.count > this.slots.length * MAX_LOAD) this.resize(2 * this.slots.length);
    this.place(hash, number);
  }

  /** The pair must be there. Those after it move back, so that no gap lies between any and its home. */
  remove(hash: number, number: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let gap = this.homeOf(hash);
    while (slots[gap] !== hash || slots[gap + 1] !== number) gap = this.after(gap);
    for (let at = this.after(gap); slots[at] !== EMPTY; at = this.after(at)) {
      if (((at - this.homeOf(slots[at])) & mask) < ((at - gap) & mask)) continue;
      slots[gap] = slots[at];
      slots[gap + 1] = slots[at + 1];
      gap = at;
    }
    slots[gap] = EMPTY;
    if (--this.count > FIRST_CAPACITY && 16 * this.count < slots.length) this.resize(slots.length / 2);
  }

  private homeOf(hash: number): number {
    return (hash << 1) & (this.slots.length - 1);
  }

  private after(at: number): number {
    return (at + 2) & (this.slots.length - 1);
  }

  private place(hash: number, number: number): void {
    let at = this.homeOf(hash);
    while (this.slots[at] !== EMPTY) at = this.after(at);
    this.slots[at] = hash;
    this.slots[at + 1] = number;
  }

  private resize(length: number): void {
    const old = this.slots;
    this.slots = new Int32Array(length).fill(EMPTY);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== EMPTY) this.place(old[at], old[at + 1]);
  }
}
