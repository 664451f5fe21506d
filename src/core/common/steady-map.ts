/** A Map of this size is rebuilt so often that its deleted entries do not add up. */
const SMALL_SIZE = 32;
/** Many a SteadyMap never gets more entries than this, and making a Map takes as long as a short command. */
const MAX_LINK_COUNT = 4;
const NO_ENTRIES = new Map<never, never>();

/**
 * An entry of the chain. Once deleted it has no value, and still leads on, for whoever is going through the chain.
 *
 * It is a class because V8 puts all of a literal's objects in the old generation, once it has seen some of them last.
 */
class Link<Key, Value> {
  next: Link<Key, Value> | undefined = undefined;

  constructor(
    readonly key: Key,
    public value: Value | undefined,
  ) {}
}

/**
 * A map for keys that come and go again and again among many others.
 *
 * V8 leaves a deleted entry in its bucket until the whole Map is rebuilt, so each time that one key is deleted and set
 * again, its bucket gets slower to search. Here a deleted key keeps its entry, with no value, and such entries are
 * swept once they outnumber the others. A key that returns may therefore have its old place in the order.
 */
export class SteadyMap<Key, Value extends object> {
  size = 0;
  /** The first few entries are a chain, and those that came after them are in `map`. */
  private first: Link<Key, Value> | undefined = undefined;
  private map: Map<Key, Value | undefined> = NO_ENTRIES;

  get(key: Key): Value | undefined {
    return this.linkOf(key)?.value ?? (this.map === NO_ENTRIES ? undefined : this.map.get(key));
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Key, value: Value): void {
    const link = this.linkOf(key);
    if (link !== undefined) {
      link.value = value;
    } else if (this.map === NO_ENTRIES && this.size < MAX_LINK_COUNT) {
      this.relink(undefined, new Link(key, value));
      this.size++;
    } else {
      if (this.map === NO_ENTRIES) this.map = new Map();
      if (this.map.get(key) === undefined) this.size++;
      this.map.set(key, value);
    }
  }

  /** Returns whether the key was there. */
  delete(key: Key): boolean {
    const { map } = this;
    const link = this.linkOf(key);
    if (link === undefined && map.get(key) === undefined) return false;
    this.size--;
    if (link !== undefined) {
      link.value = undefined;
      this.relink(link, link.next);
    } else if (map.size <= SMALL_SIZE) {
      map.delete(key);
    } else {
      map.set(key, undefined);
    }
    if (map.size > 2 * this.size) for (const [other, value] of map) if (value === undefined) map.delete(other);
    if (map.size === 0) this.map = NO_ENTRIES;
    return true;
  }

  clear(): void {
    this.size = 0;
    this.first = undefined;
    if (this.map !== NO_ENTRIES) this.map = NO_ENTRIES;
  }

  /** Entries may be deleted on the way. */
  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (let link = this.first; link !== undefined; link = link.next) if (link.value) yield [link.key, link.value];
    for (const entry of this.map) if (entry[1] !== undefined) yield entry as [Key, Value];
  }

  /** Much quicker than `values`. */
  forEach(visit: (value: Value) => void): void {
    for (let link = this.first; link !== undefined; link = link.next) if (link.value) visit(link.value);
    if (this.map !== NO_ENTRIES) for (const value of this.map.values()) if (value !== undefined) visit(value);
  }

  *keys(): Generator<Key> {
    for (const [key] of this) yield key;
  }

  *values(): Generator<Value> {
    for (let link = this.first; link !== undefined; link = link.next) if (link.value) yield link.value;
    for (const value of this.map.values()) if (value !== undefined) yield value;
  }

  private linkOf(key: Key): Link<Key, Value> | undefined {
    let link = this.first;
    while (link !== undefined && link.key !== key) link = link.next;
    return link;
  }

  /** Has whatever leads to `old` lead to `link` instead. Undefined is the end of the chain. */
  private relink(old: Link<Key, Value> | undefined, link: Link<Key, Value> | undefined): void {
    let before = this.first === old ? undefined : this.first;
    while (before !== undefined && before.next !== old) before = before.next;
    if (before === undefined) this.first = link;
    else before.next = link;
  }
}
