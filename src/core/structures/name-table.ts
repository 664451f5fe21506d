/**
 * Who follows which name: the readers of tracked keys, the subscribers of channels, the clients that watch or wait for
 * keys. It maps each name to a set of positive ids, all in the arena, and a name is there for as long as it has an id.
 *
 *     name │ first: 4 bytes │ count: 4 bytes │ places for ids, 8 bytes each
 *
 * The ids stand in ascending order, from the place `first` on. Its users number things as they arrive, so a new id
 * mostly goes at the end, the order is that of a queue, and the oldest leaves without moving the others.
 */
import { copyBytes, moveBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref, type Relocate } from '../memory/ref.ts';
import { createEntry, keyOf, payloadOffsetAt } from './entry.ts';
import { HashTable, type StructureContext } from './hash-table.ts';

const FIRST = 0;
const COUNT = 4;
const PLACES = 8;
const ID_BYTES = 8;
/** An entry with no more places than this is never shrunk. */
const FEW_PLACES = 8;

export const NO_ID = 0;

/** About what a name costs a client, which has it in a shared table and in a list or a table of its own. */
export function nameCostOf(name: Slice): number {
  return 2 * name.length + 64;
}

export class NameTable {
  /** Of all names together. */
  idCount = 0;
  private readonly arena: Arena;
  private readonly table: HashTable;

  // The entry that was opened last.
  private view!: DataView;
  private payloadAt = 0;
  private idsAt = 0;
  private count = 0;

  constructor(context: StructureContext) {
    this.arena = context.arena;
    this.table = new HashTable(context);
  }

  get size(): number {
    return this.table.size;
  }

  has(name: Slice): boolean {
    return this.table.find(name) !== NULL;
  }

  holds(name: Slice, id: number): boolean {
    return this.find(name) !== NULL && this.idAt(this.countBelow(id)) === id;
  }

  countOf(name: Slice): number {
    return this.find(name) === NULL ? 0 : this.count;
  }

  idsOf(name: Slice): number[] {
    const ids: number[] = [];
    if (this.find(name) !== NULL) for (let index = 0; index < this.count; index++) ids.push(this.idAt(index));
    return ids;
  }

  /** The name's least id above `id`, or NO_ID. */
  idAfter(name: Slice, id: number): number {
    return this.find(name) === NULL ? NO_ID : this.idAt(this.countBelow(id + 1));
  }

  /** Returns false if the name had the id already. Throws OutOfMemory, with nothing changed. */
  add(name: Slice, id: number): boolean {
    const entry = this.find(name);
    const index = entry === NULL ? 0 : this.countBelow(id);
    if (entry === NULL) this.create(name);
    else if (this.idAt(index) === id) return false;
    else if (this.idsAt + (this.count + 1) * ID_BYTES > this.endOf(entry)) this.refit(name, entry);
    const at = this.idsAt + index * ID_BYTES;
    if (index < this.count) this.shift(this.table.find(name), at, ID_BYTES);
    this.view.setFloat64(at, id, true);
    this.view.setInt32(this.payloadAt + COUNT, this.count + 1, true);
    this.idCount++;
    return true;
  }

  /** Returns whether the name had the id. */
  remove(name: Slice, id: number): boolean {
    const entry = this.find(name);
    if (entry === NULL) return false;
    const index = this.countBelow(id);
    if (this.idAt(index) !== id) return false;
    if (this.count === 1) return this.delete(name);
    const { view, payloadAt } = this;
    if (index === 0) view.setInt32(payloadAt + FIRST, view.getInt32(payloadAt + FIRST, true) + 1, true);
    else this.shift(entry, this.idsAt + (index + 1) * ID_BYTES, -ID_BYTES);
    view.setInt32(payloadAt + COUNT, this.count - 1, true);
    this.idCount--;
    this.open(entry);
    // A block may be a quarter larger than was asked for, and the name may be most of it.
    const idBytes = (4 * this.count + FEW_PLACES) * ID_BYTES;
    if (this.arena.capacityOf(entry) > 2 * name.length + idBytes) this.refit(name, entry);
    return true;
  }

  /** Forgets a name with all its ids, and returns whether it was there. */
  delete(name: Slice): boolean {
    const entry = this.table.remove(name);
    if (entry === NULL) return false;
    this.open(entry);
    this.idCount -= this.count;
    this.arena.free(entry);
    return true;
  }

  /** A copy of a name. The table must not be empty. */
  randomName(): Slice {
    return keyOf(this.arena, this.table.randomEntry()).copy();
  }

  /** Lends `visit` about `count` names, with a cursor as in HashTable's `scan`. It must not change the table. */
  scan(cursor: number, count: number, visit: (name: Slice) => void): number {
    const name = new Slice();
    return this.table.scan(cursor, count, (entry) => visit(keyOf(this.arena, entry, name)));
  }

  /** Lends `visit` every name. It must not change the table. */
  forEach(visit: (name: Slice) => void): void {
    this.scan(0, Number.POSITIVE_INFINITY, visit);
  }

  /** Copies of the names that pass a test. */
  select(test: (name: Slice) => boolean): Slice[] {
    const names: Slice[] = [];
    this.forEach((name) => {
      if (test(name)) names.push(name.copy());
    });
    return names;
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.table.compact(cursor, relocate);
  }

  /** Frees the table in steps, and returns whether it is done. */
  release(effort: number): boolean {
    return this.table.release(effort, (entry) => this.arena.free(entry));
  }

  private find(name: Slice): Ref {
    const entry = this.table.find(name);
    if (entry !== NULL) this.open(entry);
    return entry;
  }

  private open(entry: Ref): void {
    const region = this.arena.regionOf(entry);
    const payloadAt = payloadOffsetAt(region, this.arena.offsetOf(entry));
    if (this.view !== region.view) this.view = region.view;
    this.payloadAt = payloadAt;
    this.idsAt = payloadAt + PLACES + region.view.getInt32(payloadAt + FIRST, true) * ID_BYTES;
    this.count = region.view.getInt32(payloadAt + COUNT, true);
  }

  private endOf(entry: Ref): number {
    return this.arena.offsetOf(entry) + this.arena.capacityOf(entry);
  }

  private idAt(index: number): number {
    return index < this.count ? this.view.getFloat64(this.idsAt + index * ID_BYTES, true) : NO_ID;
  }

  private countBelow(id: number): number {
    let low = 0;
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.idAt(middle) < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Moves the ids from an offset on. */
  private shift(entry: Ref, from: number, byBytes: number): void {
    moveBytes(this.arena.regionOf(entry), from, from + byBytes, this.idsAt + this.count * ID_BYTES - from);
  }

  private create(name: Slice): void {
    const entry = this.allocate(name, 1, 0);
    try {
      this.table.insert(name, entry);
    } catch (error) {
      this.arena.free(entry);
      throw error;
    }
  }

  /** Moves the open entry to a block with room for half as many ids again. */
  private refit(name: Slice, old: Ref): void {
    const { arena, idsAt, count } = this;
    const entry = this.allocate(name, count + 1 + (count >> 1), count);
    copyBytes(arena.regionOf(old), idsAt, arena.regionOf(entry), this.idsAt, count * ID_BYTES);
    this.table.replace(name, old, entry);
    arena.free(old);
  }

  /** Leaves the new entry open. */
  private allocate(name: Slice, placeCount: number, count: number): Ref {
    const entry = createEntry(this.arena, name, PLACES + placeCount * ID_BYTES);
    this.open(entry);
    this.view.setInt32(this.payloadAt + FIRST, 0, true);
    this.view.setInt32(this.payloadAt + COUNT, count, true);
    this.open(entry);
    return entry;
  }
}
