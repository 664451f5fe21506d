import type { Slice } from '../../bytes/slice.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import type { Garbage } from '../../core/structures/large-value.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { JsonValue } from '../../types/json/json-value.ts';
import type { Steps } from '../storage/space.ts';
import { PrefixTree } from './prefix-tree.ts';
import type { SearchIndex } from './search-index.ts';

/** The reclaimer's effort that one step stands for. */
const EFFORT_OF_A_STEP = 64;

function garbageOf(steps: Steps): Garbage {
  return {
    release(effort) {
      for (let left = effort; left > 0; left -= EFFORT_OF_A_STEP) if (steps.next().done) return true;
      return false;
    },
  };
}

const takes = (index: SearchIndex, record: KeyRecord) => index.keyType === record.type && !index.isTakenOut;

/** The search indexes of one dataset. It passes each change of a key to those that cover it. */
export class Catalog implements DatasetIndex {
  static readonly types = [HashValue.type, JsonValue.type];
  readonly byName = new Map<string, SearchIndex>();
  readonly byAlias = new Map<string, SearchIndex>();
  /** It still has the indexes that were taken out, until those are the most. */
  private prefixes = new PrefixTree<SearchIndex>();
  private takenCount = 0;
  private compaction: Steps | undefined = undefined;
  private remains: Garbage | undefined = undefined;

  get sizeBytes(): number {
    return [...this.byName.values()].reduce((total, { contents }) => total + contents.sizeBytes, 0);
  }

  get hasOwnData(): boolean {
    return this.byName.size > 0;
  }

  add(index: SearchIndex): void {
    const { name, aliases, prefixes } = index.definition;
    this.byName.set(name, index);
    for (const alias of aliases) this.byAlias.set(alias, index);
    for (const prefix of prefixes) this.prefixes.add(prefix, index);
  }

  /** With undefined, the alias goes. */
  setAlias(alias: string, index: SearchIndex | undefined): void {
    this.byAlias.get(alias)?.definition.aliases.delete(alias);
    index?.definition.aliases.add(alias);
    if (index) this.byAlias.set(alias, index);
    else this.byAlias.delete(alias);
  }

  /** Takes an index out, and gives its memory for the caller to reclaim. */
  take(index: SearchIndex): Garbage {
    const { name, aliases } = index.definition;
    this.byName.delete(name);
    for (const alias of aliases) this.byAlias.delete(alias);
    index.isTakenOut = true;
    if (++this.takenCount > this.byName.size) this.renewPrefixes();
    return garbageOf(index.contents.release());
  }

  /** A value that a command still has open is indexed when that is done with it. */
  added(key: Slice, record: KeyRecord): void {
    if (record.edit === undefined) this.changed(key, record);
  }

  changed(key: Slice, record: KeyRecord): void {
    const indexes = this.prefixes.valuesFor(key);
    for (let at = 0; at < indexes.length; at++) {
      const index = indexes[at];
      if (!takes(index, record)) continue;
      index.update(key, record);
      index.markUsed();
    }
  }

  retimed(key: Slice, record: KeyRecord): void {
    this.changed(key, record);
  }

  removed(key: Slice, record: KeyRecord): void {
    const indexes = this.prefixes.valuesFor(key);
    for (let at = 0; at < indexes.length; at++) if (takes(indexes[at], record)) indexes[at].removed(key, record);
  }

  compact(cursor: number, relocate: Relocate): number {
    if (cursor === 0 || this.compaction === undefined) this.compaction = this.compactAll(relocate);
    return this.compaction.next().done ? 0 : 1;
  }

  release(effort: number): boolean {
    if (this.remains?.release(effort) === false) return false;
    const [index] = this.byName.values();
    this.remains = index && this.take(index);
    return index === undefined;
  }

  private renewPrefixes(): void {
    this.prefixes = new PrefixTree();
    this.takenCount = 0;
    for (const index of this.byName.values()) this.add(index);
  }

  private *compactAll(relocate: Relocate): Steps {
    for (const index of this.byName.values()) {
      const steps = index.contents.compact(relocate);
      while (!index.isTakenOut && !index.isBroken && !steps.next().done) yield;
    }
  }
}
