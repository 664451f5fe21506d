/**
 * The word lists of FT.DICTADD, which FT.SPELLCHECK can include or exclude.
 *
 * They are no keys, but they come and go with the data, as indexes do. So the dataset of database 0 owns them.
 */
import type { Dataset } from '../../core/keyspace/dataset.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { Lexicon } from '../../types/suggestions/lexicon.ts';
import type { Search } from '../module.ts';

export class Dictionaries implements DatasetIndex {
  /** It hears of no keys. */
  static readonly types = [];
  /** None is empty. */
  readonly byName = new Map<string, Lexicon>();
  private compaction: Generator<void> | undefined = undefined;

  constructor(private readonly store: Store) {}

  static of(dataset: Dataset): Dictionaries {
    if (!dataset.index(Dictionaries)) dataset.addIndex(Dictionaries);
    return dataset.index(Dictionaries);
  }

  get sizeBytes(): number {
    return [...this.byName.values()].reduce((total, { sizeBytes }) => total + sizeBytes, 0);
  }

  get hasOwnData(): boolean {
    return this.byName.size > 0;
  }

  /** Lets `change` at a dictionary, which exists only while it has words. */
  edit<T>(name: string, change: (words: Lexicon) => T): T {
    const words = this.byName.get(name) ?? new Lexicon(this.store);
    this.byName.set(name, words);
    try {
      return change(words);
    } finally {
      if (words.size === 0 && this.byName.delete(name)) words.release(Number.POSITIVE_INFINITY);
    }
  }

  moveTo(other: Dictionaries): void {
    for (const [name, words] of this.byName) other.byName.set(name, words);
    this.byName.clear();
  }

  added(): void {}

  removed(): void {}

  compact(cursor: number, relocate: Relocate): number {
    if (cursor === 0 || this.compaction === undefined) this.compaction = this.compactAll(relocate);
    return this.compaction.next().done ? 0 : 1;
  }

  release(effort: number): boolean {
    const [first] = this.byName;
    if (first?.[1].release(effort)) this.byName.delete(first[0]);
    return this.byName.size === 0;
  }

  private *compactAll(relocate: Relocate): Generator<void> {
    for (const [name, words] of this.byName) {
      let cursor = 0;
      do {
        cursor = words.compact(cursor, relocate);
        yield;
      } while (cursor !== 0 && this.byName.get(name) === words);
    }
  }
}

/** Keeps a server's dictionaries with database 0 through SWAPDB, and shows them to compaction. */
export class Shelf {
  constructor(private readonly keyspace: Keyspace) {
    const { hooks, sideTables } = keyspace.context;
    sideTables.push(() => [this.dictionaries]);
    hooks.replaced.add((db) => {
      if (db.index !== 0) db.data.index(Dictionaries)?.moveTo(this.dictionaries);
    });
  }

  get dictionaries(): Dictionaries {
    return Dictionaries.of(this.keyspace.databases[0].data);
  }
}

export function dictionariesOf(search: Search): Dictionaries {
  search.shelf ??= new Shelf(search.core.keyspace);
  return search.shelf.dictionaries;
}
