/** A Map of this size is rebuilt so often that its deleted entries do not add up. */
const SMALL_SIZE = 32;
/** Many never get a second entry, and making a Map takes as long as a short command. */
const NO_ENTRIES = new Map<never, never>();

/**
 * A map for keys that come and go again and again among many others.
 *
 * V8 leaves a deleted entry in its bucket until the whole Map is rebuilt, so each time that one key is deleted and set
 * again, its bucket gets slower to search. Here a deleted key keeps its entry, with no value, and such entries are
 * swept once they outnumber the others. A key that returns may therefore have its old place in the order.
 */
export class SteadyMap<Key, Value extends object> {
  size = 0;
  /** The entry that came when there was no other, as long as it stays. The rest are in `map`. */
  private firstKey: Key | undefined = undefined;
  private firstValue: Value | undefined = undefined;
  private map: Map<Key, Value | undefined> = NO_ENTRIES;

  get(key: Key): Value | undefined {
    if (key === this.firstKey) return this.firstValue;
    return this.map === NO_ENTRIES ? undefined : this.map.get(key);
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Key, value: Value): void {
    if (this.size === 0) this.firstKey = key;
    if (!this.has(key)) this.size++;
    if (key === this.firstKey) {
      this.firstValue = value;
      return;
    }
    if (this.map === NO_ENTRIES) this.map = new Map();
    this.map.set(key, value);
  }

  /** Returns whether the key was there. */
  delete(key: Key): boolean {
    const { map } = this;
    if (!this.has(key)) return false;
    this.size--;
    if (key === this.firstKey) this.firstKey = this.firstValue = undefined;
    else if (map.size <= SMALL_SIZE) return map.delete(key);
    else map.set(key, undefined);
    if (map.size > 2 * this.size) for (const [other, value] of map) if (value === undefined) map.delete(other);
    return true;
  }

  clear(): void {
    this.size = 0;
    this.firstKey = this.firstValue = undefined;
    if (this.map !== NO_ENTRIES) this.map = NO_ENTRIES;
  }

  /** Entries may be deleted on the way. */
  *[Symbol.iterator](): Generator<[Key, Value]> {
    if (this.firstValue) yield [this.firstKey as Key, this.firstValue];
    for (const entry of this.map) if (entry[1] !== undefined) yield entry as [Key, Value];
  }

  /** Much quicker than `values`. */
  forEach(visit: (value: Value) => void): void {
    if (this.firstValue) visit(this.firstValue);
    if (this.map !== NO_ENTRIES) for (const value of this.map.values()) if (value !== undefined) visit(value);
  }

  *keys(): Generator<Key> {
    for (const [key] of this) yield key;
  }

  *values(): Generator<Value> {
    if (this.firstValue) yield this.firstValue;
    for (const value of this.map.values()) if (value !== undefined) yield value;
  }
}
