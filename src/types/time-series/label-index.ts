import type { Slice } from '../../bytes/slice.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { CountedTree } from '../../core/structures/counted-tree.ts';
import { createEntry, keyOf } from '../../core/structures/entry.ts';
import { encodedLabelsOf, SeriesValue } from './series-value.ts';

/**
 * The series of one dataset by their labels. It is one tree, ordered by the hash of a label and then by key, so those
 * with one label are a run of it. Labels can share a hash, so whoever asks must check each series that it gives.
 */
export class LabelIndex implements DatasetIndex {
  static readonly types = [SeriesValue.type];
  private tree: CountedTree | undefined = undefined;
  private entryBytes = 0;

  constructor(private readonly store: Store) {}

  get sizeBytes(): number {
    return this.entryBytes + (this.tree?.sizeBytes ?? 0);
  }

  added(key: Slice, record: KeyRecord): void {
    const { arena } = this.store;
    for (const hash of this.hashesOf(record)) {
      this.tree ??= new CountedTree(arena);
      const entry = createEntry(arena, key, 0);
      this.entryBytes += arena.capacityOf(entry);
      this.tree.insert(hash, key, entry);
    }
  }

  removed(key: Slice, record: KeyRecord): void {
    const { tree } = this;
    if (!tree) return;
    for (const hash of this.hashesOf(record)) {
      const rankPast = (least: number) =>
        tree.countWhile((node, index) => (node.scoreAt(index) - hash || node.compareKeyAt(index, key)) < least);
      tree.removeRange(rankPast(0), rankPast(1), this.free);
    }
    if (tree.size === 0) this.release(1);
  }

  /** How many series may have an encoded label, at most. */
  countWith(label: Slice): number {
    const [from, to] = this.ranksOf(label);
    return to - from;
  }

  /** Copies of their keys. */
  keysWith(label: Slice): Slice[] {
    const keys: Slice[] = [];
    const [from, to] = this.ranksOf(label);
    this.tree?.forEach(from, to, false, (_, entry) => void keys.push(keyOf(this.store.arena, entry).copy()));
    return keys;
  }

  release(effort: number): boolean {
    const { tree } = this;
    tree?.removeRange(0, Math.min(effort, tree.size), this.free);
    if (tree?.size === 0 && tree.release(1)) this.tree = undefined;
    return this.tree === undefined;
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.tree?.compact(cursor, relocate, relocate) ?? 0;
  }

  private readonly free = (entry: Ref): void => {
    this.entryBytes -= this.store.arena.capacityOf(entry);
    this.store.arena.free(entry);
  };

  private hashesOf(record: KeyRecord): Set<number> {
    return new Set(encodedLabelsOf(record).map((label) => this.store.hasher.of(label)));
  }

  private ranksOf(label: Slice): number[] {
    const hash = this.store.hasher.of(label);
    return [hash, hash + 1].map((limit) => this.tree?.countWhile((node, index) => node.scoreAt(index) < limit) ?? 0);
  }
}
