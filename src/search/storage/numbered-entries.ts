/**
 * Names with small ids: the keys of documents, or terms. Each name is a table entry whose payload is
 *
 *     id: 4 bytes │ what its owner keeps
 *
 * A new name gets the lowest id that is free, so the ids stay dense however many names have come and gone.
 */
import type { Slice } from '../../bytes/slice.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { createEntry, keyOf, payloadWordOf, setPayloadWord } from '../../core/structures/entry.ts';
import { HashTable } from '../../core/structures/hash-table.ts';
import { Column } from './column.ts';
import { follow, type Space, type Steps, until } from './space.ts';

export const NO_ID = -1;
export const ID_BYTES = 4;
const RELEASE_EFFORT = 256;

/** Its owner enrols in the space, and passes on the calls of a Structure. */
export class NumberedEntries {
  private readonly table: HashTable;
  private readonly entries: Column;
  /** No lower id is free. */
  private lowestFreeId = 0;

  constructor(private readonly space: Space) {
    this.table = new HashTable(space.context);
    this.entries = Column.ofWords(space);
  }

  get size(): number {
    return this.table.size;
  }

  get tableBytes(): number {
    return this.table.sizeBytes;
  }

  find(name: Slice): Ref {
    return this.table.find(name);
  }

  /** NULL for an id that is free. */
  entryOf(id: number): Ref {
    return this.entries.get(id) as Ref;
  }

  idOf(entry: Ref): number {
    return payloadWordOf(this.space.arena, entry);
  }

  /** The first id in use from this one on, or END. */
  nextId(from: number): number {
    return this.entries.nextFilled(from);
  }

  /** For a name that is absent. The owner's part of the payload is left for it to fill. */
  add(name: Slice, payloadBytes = ID_BYTES): Ref {
    const { space } = this;
    const id = this.entries.nextVacant(this.lowestFreeId);
    const entry = space.count(createEntry(space.arena, name, payloadBytes));
    setPayloadWord(space.arena, entry, 0, id);
    this.table.insert(name, entry);
    this.entries.set(id, entry);
    this.lowestFreeId = id + 1;
    return entry;
  }

  remove(entry: Ref): void {
    const id = this.idOf(entry);
    this.table.remove(keyOf(this.space.arena, entry));
    this.entries.clear(id);
    this.lowestFreeId = Math.min(this.lowestFreeId, id);
    this.space.free(entry);
  }

  /** Offers one entry to compaction, for an owner that has a way of its own to it. */
  move(entry: Ref, relocate: Relocate): Ref {
    const moved = this.renew(entry, relocate(entry));
    if (moved !== entry) this.table.replace(keyOf(this.space.arena, moved), entry, moved);
    return moved;
  }

  compact(relocate: Relocate, relocateEntry = relocate): Steps {
    return follow((cursor) => this.table.compact(cursor, relocate, (entry) => this.renew(entry, relocateEntry(entry))));
  }

  release(dispose?: (entry: Ref) => void): Steps {
    return until(() =>
      this.table.release(RELEASE_EFFORT, (entry) => {
        dispose?.(entry);
        this.space.free(entry);
      }),
    );
  }

  private renew(entry: Ref, moved: Ref): Ref {
    if (moved !== entry) this.entries.set(this.idOf(moved), moved);
    return moved;
  }
}
