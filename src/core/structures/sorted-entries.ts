/** Entries by name. A table finds one, and a tree keeps them in the order of their bytes. */
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref, Relocate } from '../memory/ref.ts';
import { CountedTree } from './counted-tree.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { keyOf } from './entry.ts';
import { HashTable, type StructureContext } from './hash-table.ts';

const PREFIX_BYTES = 6;
const TREE_HEAP_BYTES = 200;
/** Compaction's cursor is a rank in the tree at first, and then this much more than a cursor of the table. */
const TABLE_PHASE = 2 ** 32;

/** A name's score in the tree: its first bytes, which settle most comparisons without a look at the entry. */
function prefixOf(name: Slice): number {
  let prefix = 0;
  for (let index = 0; index < PREFIX_BYTES; index++) prefix = prefix * 256 + (index < name.length ? name.at(index) : 0);
  return prefix;
}

/** It refers to the entries, and leaves freeing them to its owner. */
export class SortedEntries {
  readonly table: HashTable;
  private readonly tree: CountedTree;
  protected readonly arena: Arena;

  constructor(context: StructureContext, descriptor?: DescriptorReader) {
    this.arena = context.arena;
    this.table = descriptor !== undefined ? HashTable.unpark(context, descriptor) : new HashTable(context);
    this.tree = new CountedTree(context.arena, descriptor);
  }

  get sizeBytes(): number {
    return this.table.sizeBytes + this.tree.sizeBytes;
  }

  get heapBytes(): number {
    return this.table.heapBytes + TREE_HEAP_BYTES;
  }

  park(out: DescriptorWriter): void {
    this.table.park(out);
    this.tree.park(out);
  }

  add(entry: Ref): void {
    const name = keyOf(this.arena, entry);
    this.table.insert(name, entry);
    try {
      this.tree.insert(prefixOf(name), name, entry);
    } catch (error) {
      this.table.remove(name);
      throw error;
    }
  }

  remove(name: Slice): void {
    this.tree.remove(prefixOf(name), name, this.table.remove(name));
  }

  /** A random entry. There must be one. */
  draw(): Ref {
    return this.table.randomEntry();
  }

  nameOf(entry: Ref): Slice {
    return keyOf(this.arena, entry);
  }

  /** How many names come before this one, with itself if `isIncluded` and it is there. */
  countUpTo(name: Slice, isIncluded: boolean): number {
    const prefix = prefixOf(name);
    return this.tree.countWhile(
      (node, index) => (node.scoreAt(index) - prefix || node.compareKeyAt(index, name)) < Number(isIncluded),
    );
  }

  /** Visits the names of ranks `from` up to but excluding `to`. */
  forEach(from: number, to: number, visit: (name: Slice) => void): void {
    const name = new Slice();
    this.tree.forEach(from, to, false, (_, entry) => visit(keyOf(this.arena, entry, name)));
  }

  forEachEntry(from: number, to: number, visit: (entry: Ref) => void): void {
    this.tree.forEach(from, to, false, (_, entry) => visit(entry));
  }

  /** How many names come before all that begin with `prefix`, or begin with it themselves. */
  countThroughPrefix(prefix: Slice): number {
    return this.tree.countWhile(
      (node, index) => this.nameOf(node.entryAt(index)).head(prefix.length).compare(prefix) <= 0,
    );
  }

  release(effort: number, dispose: (entry: Ref) => void = () => {}): boolean {
    return this.tree.release(effort) && this.table.release(effort, dispose);
  }

  /** Also offers the entries to `relocate`, and shows `moved` those that it has moved. */
  compact(cursor: number, relocate: Relocate, moved: (entry: Ref) => void): number {
    const { table } = this;
    if (cursor >= TABLE_PHASE) {
      const next = table.compact(cursor - TABLE_PHASE, relocate, (entry) => entry);
      return next === 0 ? 0 : TABLE_PHASE + next;
    }
    const relocateEntry = (old: Ref): Ref => {
      const entry = relocate(old);
      if (entry === old) return old;
      table.replace(keyOf(this.arena, entry), old, entry);
      moved(entry);
      return entry;
    };
    return this.tree.compact(cursor, relocate, relocateEntry) || TABLE_PHASE;
  }
}
