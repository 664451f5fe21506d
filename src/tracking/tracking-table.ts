import type { Hasher } from '../bytes/hasher.ts';
import type { Slice } from '../bytes/slice.ts';
import { KeyMap } from '../core/keyspace/key-map.ts';

/** Most keys have one reader, for which a Set would triple the entry's size. */
type Readers = number | Set<number>;

/** The ids of the clients that may have cached each key. It knows nothing of databases, and neither do the caches. */
export class TrackingTable {
  itemCount = 0;
  private readonly readers: KeyMap<Readers>;
  /** Kept between evictions, because a new iterator would step over every deleted entry again. */
  private oldest: Iterator<[string, Readers]> | undefined = undefined;

  constructor(hasher: Hasher) {
    this.readers = new KeyMap(hasher);
  }

  get keyCount(): number {
    return this.readers.size;
  }

  has(key: Slice): boolean {
    return this.readers.get(key) !== undefined;
  }

  add(name: string, id: number): void {
    const readers = this.readers.getByName(name);
    if (readers === id || (typeof readers === 'object' && readers.has(id))) return;
    if (typeof readers === 'object') readers.add(id);
    else this.readers.set(name, readers === undefined ? id : new Set([readers, id]));
    this.itemCount++;
  }

  /** Forgets a key, and returns its readers. */
  take(name: string): number[] {
    const readers = this.readers.getByName(name) ?? [];
    const ids = typeof readers === 'number' ? [readers] : [...readers];
    this.readers.delete(name);
    this.itemCount -= ids.length;
    return ids;
  }

  /** The key that has been here longest, which the caller must then take. The table must not be empty. */
  nextToEvict(): string {
    this.oldest ??= this.readers.entries();
    return this.oldest.next().value[0];
  }

  /** Called now and then, since an iterator that is not advanced keeps the map's former storage alive. */
  dropIterator(): void {
    this.oldest = undefined;
  }
}
