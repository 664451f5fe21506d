import type { Slice } from '../../bytes/slice.ts';
import { NULL, type Relocate } from '../../core/memory/ref.ts';
import { keyOf } from '../../core/structures/entry.ts';
import { Column } from '../storage/column.ts';
import { NO_ID, NumberedEntries } from '../storage/numbered-entries.ts';
import type { Space, Steps, Structure } from '../storage/space.ts';

/** The keys that an index holds. A document keeps its id for as long as it stays, however often it is written. */
export class Documents implements Structure {
  /** How many times a document has been written. */
  writeCount = 0;
  /** That count as of each document's latest write. It orders those that rank alike, as Redis's ids do. */
  readonly stamps: Column;
  private readonly entries: NumberedEntries;

  constructor(private readonly space: Space) {
    space.enrol(this);
    this.entries = new NumberedEntries(space);
    this.stamps = Column.ofDoubles(space);
  }

  get size(): number {
    return this.entries.size;
  }

  get tableBytes(): number {
    return this.entries.tableBytes;
  }

  /** NO_ID if the key is not here. */
  idOf(key: Slice): number {
    const entry = this.entries.find(key);
    return entry === NULL ? NO_ID : this.entries.idOf(entry);
  }

  /** Valid until the document is removed, or the command ends. */
  keyOf(id: number): Slice {
    return keyOf(this.space.arena, this.entries.entryOf(id));
  }

  /** The first id in use from this one on, or END. */
  nextId(from: number): number {
    return this.entries.nextId(from);
  }

  /** Takes note of a write to a key, and gives its id. */
  stamp(key: Slice): number {
    const { entries } = this;
    const id = entries.idOf(entries.find(key) || entries.add(key));
    this.stamps.set(id, ++this.writeCount);
    return id;
  }

  remove(id: number): void {
    this.stamps.clear(id);
    this.entries.remove(this.entries.entryOf(id));
  }

  compact(relocate: Relocate): Steps {
    return this.entries.compact(relocate);
  }

  release(): Steps {
    return this.entries.release();
  }
}
