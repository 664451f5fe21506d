/**
 * Tells the keys that two tables share from those that only the first has.
 *
 * A slot gives its key's hash, and that leads to the slot where the other table would have the key. If no key of that
 * rank is there, neither entry is read. That is the usual case, and the entries are where the cache misses are.
 *
 * This trusts `prefetch` to miss no key. It could only in a segment of a million keys of one rank, and the hash is keyed.
 */
import { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { hashedKeyOf, hasKey } from './entry.ts';
import type { HashTable } from './hash-table.ts';
import { SlotBatch } from './slot-batch.ts';
import { forEachBatch } from './table-walks.ts';

/** The key is valid during the call, which must change neither table. Returning false ends the walk. */
export type VisitKey = (key: Slice, entry: Ref) => unknown;

/** Visits the keys of `table` that `other` has too or, unless `isShared`, those that it lacks. */
export function joinTables(table: HashTable, other: HashTable, isShared: boolean, visit: VisitKey): void {
  if (table.size === 0) return;
  const { arena } = table;
  const key = new Slice();
  const spare = SlotBatch.borrow();
  const twins = spare.entries;
  forEachBatch(table, ({ entries, hashes, count }) => {
    other.prefetch(hashes, count, twins);
    if (isShared) for (let index = 0; index < count; index++) if (twins[index] === NULL) entries[index] = NULL;
    arena.touch(entries, count);
    for (let index = 0; index < count; index++) {
      const entry = entries[index] as Ref;
      if (entry === NULL) continue;
      const twin = twins[index] as Ref;
      hashedKeyOf(arena, entry, hashes[index], key);
      const isInOther = twin !== NULL && (hasKey(arena, twin, key) || other.find(key) !== NULL);
      if (isInOther === isShared && visit(key, entry) === false) return false;
    }
    return true;
  });
  spare.giveBack();
}
