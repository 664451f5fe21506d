/**
 * The names of a vector set's elements. A table finds one, and a tree keeps them in the order of their bytes.
 *
 *     entry:  name │ the id of its node: 4 bytes
 */
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { CountedTree } from '../../core/structures/counted-tree.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { keyOf, payloadOffsetOf } from '../../core/structures/entry.ts';
import { HashTable, type StructureContext } from '../../core/structures/hash-table.ts';
import type { NodeId } from '../../core/structures/hnsw/nodes.ts';

export const ID_BYTES = 4;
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

/** It refers to the entries, but never frees one. */
export class Names {
  readonly table: HashTable;
  private readonly tree: CountedTree;
  private readonly arena: Arena;

  constructor(context: StructureContext, descriptor?: DescriptorReader) {
    this.arena = context.arena;
    this.table = descriptor ? HashTable.unpark(context, descriptor) : new HashTable(context);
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

  idOf(entry: Ref): NodeId {
    return this.arena.regionOf(entry).view.getInt32(payloadOffsetOf(this.arena, entry), true);
  }

  setId(entry: Ref, id: NodeId): void {
    this.arena.regionOf(entry).view.setInt32(payloadOffsetOf(this.arena, entry), id, true);
  }

  add(entry: Ref): void {
    const name = keyOf(this.arena, entry);
    this.table.insert(name, entry);
    this.tree.insert(prefixOf(name), name, entry);
  }

  remove(name: Slice): void {
    this.tree.remove(prefixOf(name), name, this.table.remove(name));
  }

  /** A random name. There must be one. */
  draw(): Slice {
    return keyOf(this.arena, this.table.randomEntry());
  }

  /** How many names come before this one, with itself if `isIncluded` and it is there. */
  countUpTo(name: Slice, isIncluded: boolean): number {
    const prefix = prefixOf(name);
    const other = new Slice();
    return this.tree.countWhile(
      (score, entry) => (score - prefix || keyOf(this.arena, entry, other).compare(name)) < Number(isIncluded),
    );
  }

  /** Visits the names of ranks `from` up to but excluding `to`. */
  forEach(from: number, to: number, visit: (name: Slice) => void): void {
    const name = new Slice();
    this.tree.forEach(from, to, false, (_, entry) => visit(keyOf(this.arena, entry, name)));
  }

  release(effort: number): boolean {
    return this.tree.release(effort) && this.table.release(effort, () => {});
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
