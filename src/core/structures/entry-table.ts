import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref, Relocate } from '../memory/ref.ts';
import type { Capture } from './capture.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { createEntry, hashedKeyOf } from './entry.ts';
import type { StructureContext } from './hash-table.ts';
import { HashTable, SHORT_ENTRY_BYTES } from './hash-table.ts';
import { fillOrRelease, type LargeValue } from './large-value.ts';

/** What large sets and hashes share: a table that owns its entries. `Visit` is a function that is shown one. */
export abstract class EntryTable<Visit> implements LargeValue {
  protected readonly arena: Arena;
  protected readonly table: HashTable;
  private entryBytes: number;

  /** An empty one, or the one that a descriptor stands for. */
  constructor(
    protected readonly context: StructureContext,
    descriptor?: DescriptorReader,
  ) {
    this.arena = context.arena;
    this.table = descriptor !== undefined ? HashTable.unpark(context, descriptor) : new HashTable(context);
    this.entryBytes = descriptor?.word() ?? 0;
  }

  abstract clone(): LargeValue;

  /** Adapts a visitor to the table's methods, which visit entries. */
  protected abstract showing(visit: Visit): (entry: Ref, hash?: number) => void;

  get size(): number {
    return this.table.size;
  }

  get lookUpTable(): HashTable {
    return this.table;
  }

  get sizeBytes(): number {
    return this.entryBytes + this.table.sizeBytes;
  }

  get meanEntryBytes(): number {
    return (this.entryBytes / this.size) | 0;
  }

  get heapBytes(): number {
    return this.table.heapBytes;
  }

  get isParkable(): boolean {
    return this.table.isParkable;
  }

  park(out: DescriptorWriter): void {
    this.table.park(out);
    out.word(this.entryBytes);
  }

  reuseFor(descriptor: DescriptorReader): void {
    this.table.reuseFor(descriptor);
    this.entryBytes = descriptor.word();
  }

  /** For an empty one that is about to be given so many entries. */
  expect(count: number): this {
    this.table.expect(count);
    return this;
  }

  /** Without `readsValues`, `visit` is taken to read little more than each entry's key, and no more is loaded ahead. */
  scan(cursor: number, count: number, visit: Visit, readsValues = true): number {
    return this.table.scan(cursor, count, this.showing(visit), readsValues ? this.meanEntryBytes : SHORT_ENTRY_BYTES);
  }

  /** A random entry. */
  draw(): number {
    return this.table.randomEntry();
  }

  show(drawn: number, visit: Visit): void {
    this.showing(visit)(drawn as Ref);
  }

  /** Shows `visit` the content as it is now, while it goes on changing. */
  capture(visit: Visit): Capture {
    return this.table.capture(this.showing(visit));
  }

  release(effort: number): boolean {
    return this.table.release(effort, (entry) => this.freeEntry(entry));
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.table.compact(cursor, relocate);
  }

  /** Fills an empty one with copies of the entries of another. `adopt` hears of each, once it is in the table. */
  protected copyFrom(source: this, adopt?: (copy: Ref, original: Ref) => void): this {
    const { arena, table } = this;
    const key = new Slice();
    const copyEntry = (original: Ref, hash: number): void => {
      const copy = arena.duplicate(original);
      try {
        table.insert(hashedKeyOf(arena, original, hash, key), copy);
      } catch (error) {
        arena.free(copy);
        throw error;
      }
      this.entryBytes += arena.capacityOf(copy);
      adopt?.(copy, original);
    };
    table.expect(source.size);
    return fillOrRelease(this, () => source.table.scan(0, source.size, copyEntry, source.meanEntryBytes));
  }

  protected allocateEntry(key: Slice, payloadBytes: number): Ref {
    const entry = createEntry(this.arena, key, payloadBytes);
    this.entryBytes += this.arena.capacityOf(entry);
    return entry;
  }

  protected freeEntry(entry: Ref): void {
    this.entryBytes -= this.arena.capacityOf(entry);
    this.arena.free(entry);
  }
}
