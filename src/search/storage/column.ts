/**
 * A number for each id, such as the length of each document.
 *
 * The cells lie in pages, so a column grows without being copied. A page exists only while it has a cell that is not
 * vacant, and the first one starts small, so a column costs what it holds.
 */
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import type { Space, Steps, Structure } from './space.ts';

/** Above every id. It is still a small integer to V8. */
export const END = 2 ** 30 - 1;

const PAGE_SHIFT = 12;
const PAGE_CELLS = 1 << PAGE_SHIFT;
const CELL_MASK = PAGE_CELLS - 1;
const MIN_CELLS = 8;

type Cells = Int32Array | Float64Array;

export class Column implements Structure {
  private readonly pages: Cells[] = [];
  private readonly blocks: Ref[] = [];
  private readonly filledCounts: number[] = [];
  private readonly noCells: Cells;

  private constructor(
    private readonly space: Space,
    private readonly kind: new (buffer: ArrayBuffer, offset: number, length: number) => Cells,
    private readonly vacant: number,
  ) {
    this.noCells = new kind(new ArrayBuffer(0), 0, 0);
    space.enrol(this);
  }

  /** Of 32-bit integers, with 0 for vacant. */
  static ofWords(space: Space): Column {
    return new Column(space, Int32Array, 0);
  }

  /** Of doubles, with NaN for vacant. */
  static ofDoubles(space: Space): Column {
    return new Column(space, Float64Array, Number.NaN);
  }

  get(id: number): number {
    const page = id >> PAGE_SHIFT;
    if (page >= this.pages.length) return this.vacant;
    const cells = this.pages[page];
    return (id & CELL_MASK) < cells.length ? cells[id & CELL_MASK] : this.vacant;
  }

  set(id: number, value: number): void {
    const page = id >> PAGE_SHIFT;
    const cell = id & CELL_MASK;
    const wasVacant = this.isVacant(this.get(id));
    const isVacant = this.isVacant(value);
    if (wasVacant && isVacant) return;
    if (page >= this.pages.length || cell >= this.pages[page].length) this.makeRoom(page, cell);
    this.pages[page][cell] = value;
    if (wasVacant) this.filledCounts[page]++;
    else if (isVacant && --this.filledCounts[page] === 0) this.dropPage(page);
  }

  clear(id: number): void {
    this.set(id, this.vacant);
  }

  /** The first id from this one on whose cell is filled, or END. */
  nextFilled(from: number): number {
    const { pages } = this;
    for (let page = from >> PAGE_SHIFT, cell = from & CELL_MASK; page < pages.length; page++, cell = 0) {
      const cells = pages[page];
      for (; cell < cells.length; cell++) if (!this.isVacant(cells[cell])) return (page << PAGE_SHIFT) | cell;
    }
    return END;
  }

  /** The first id from this one on whose cell is vacant. */
  nextVacant(from: number): number {
    let id = from;
    while (!this.isVacant(this.get(id))) {
      id = this.filledCounts[id >> PAGE_SHIFT] === PAGE_CELLS ? (id | CELL_MASK) + 1 : id + 1;
    }
    return id;
  }

  *compact(relocate: Relocate): Steps {
    for (let page = 0; page < this.pages.length; page++) {
      const block = this.blocks[page];
      const moved = block === NULL ? NULL : relocate(block);
      if (moved !== block) this.show(page, moved, this.pages[page].length);
      yield;
    }
  }

  private isVacant(value: number): boolean {
    return value === this.vacant || Number.isNaN(value);
  }

  private makeRoom(page: number, cell: number): void {
    while (this.pages.length <= page) {
      this.pages.push(this.noCells);
      this.blocks.push(NULL);
      this.filledCounts.push(0);
    }
    const former = this.pages[page];
    const formerBlock = this.blocks[page];
    const cellCount = page > 0 ? PAGE_CELLS : Math.min(Math.max(2 * cell, MIN_CELLS), PAGE_CELLS);
    this.show(page, this.space.allocate(cellCount * former.BYTES_PER_ELEMENT), cellCount);
    this.pages[page].fill(this.vacant).set(former);
    if (formerBlock !== NULL) this.space.free(formerBlock);
  }

  private show(page: number, block: Ref, cellCount: number): void {
    const { arena } = this.space;
    this.blocks[page] = block;
    this.pages[page] = new this.kind(arena.regionOf(block).buffer as ArrayBuffer, arena.offsetOf(block), cellCount);
  }

  private dropPage(page: number): void {
    this.space.free(this.blocks[page]);
    this.blocks[page] = NULL;
    this.pages[page] = this.noCells;
  }
}
