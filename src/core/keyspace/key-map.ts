import type { Hasher } from '../../bytes/hasher.ts';
import { MAX_TEXT_BYTES, Slice } from '../../bytes/slice.ts';

/**
 * A map from keys to something on the JavaScript heap, for features that follow a few keys and are asked about every
 * change. A miss, which is the usual answer, is decided by the key's hash without making a string.
 */
export class KeyMap<T> {
  private readonly byName = new Map<string, T>();
  private readonly countByHash = new Map<number, number>();

  constructor(private readonly hasher: Hasher) {}

  get size(): number {
    return this.byName.size;
  }

  get(key: Slice): T | undefined {
    if (key.length > MAX_TEXT_BYTES) return undefined;
    return this.countByHash.has(this.hasher.of(key)) ? this.byName.get(key.toString()) : undefined;
  }

  /** `name` is the key in latin1. */
  getByName(name: string): T | undefined {
    return this.byName.get(name);
  }

  set(name: string, value: T): void {
    if (!this.byName.has(name)) this.count(name, 1);
    this.byName.set(name, value);
  }

  delete(name: string): void {
    if (this.byName.delete(name)) this.count(name, -1);
  }

  entries(): IterableIterator<[string, T]> {
    return this.byName.entries();
  }

  private count(name: string, change: number): void {
    const hash = this.hasher.of(Slice.of(name));
    const count = (this.countByHash.get(hash) ?? 0) + change;
    if (count === 0) this.countByHash.delete(hash);
    else this.countByHash.set(hash, count);
  }
}
