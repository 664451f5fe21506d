/**
 * Phrases with scores and payloads, in the order of their lower-case forms. Those with a common prefix, in any case, are
 * therefore neighbours.
 *
 *     entry:  key │ score: a float │ length of the lower-case form: 4 bytes │ length of the payload: 4 bytes │ payload
 *     key:    the phrase, if it is in lower case; otherwise  lower-case form │ 0 │ phrase
 */
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { createEntry, keyOf, payloadOffsetOf, payloadWordOf } from '../../core/structures/entry.ts';
import type { StructureContext } from '../../core/structures/hash-table.ts';
import { fillOrRelease, type LargeValue } from '../../core/structures/large-value.ts';
import { SortedEntries } from '../../core/structures/sorted-entries.ts';
import { toLowerCase } from '../../search/text/case-folding.ts';
import type { EditDistance } from '../../search/text/edit-distance.ts';

const SCORE_AT = 0;
const LOWERED_LENGTH_AT = 4;
const PAYLOAD_LENGTH_AT = 8;
const HEADER_BYTES = 12;

export const NO_PAYLOAD = new Slice();

/** A view of an entry, valid until the lexicon changes. */
export class Phrase {
  constructor(
    private readonly arena: Arena,
    readonly entry: Ref,
  ) {}

  get text(): Slice {
    const key = keyOf(this.arena, this.entry);
    const loweredLength = payloadWordOf(this.arena, this.entry, LOWERED_LENGTH_AT);
    return loweredLength === key.length ? key : key.sub(loweredLength + 1);
  }

  get lowered(): Slice {
    return keyOf(this.arena, this.entry).head(payloadWordOf(this.arena, this.entry, LOWERED_LENGTH_AT));
  }

  get score(): number {
    const at = payloadOffsetOf(this.arena, this.entry) + SCORE_AT;
    return this.arena.regionOf(this.entry).view.getFloat32(at, true);
  }

  get payload(): Slice {
    const start = payloadOffsetOf(this.arena, this.entry) + HEADER_BYTES;
    return new Slice().set(
      this.arena.regionOf(this.entry),
      start,
      payloadWordOf(this.arena, this.entry, PAYLOAD_LENGTH_AT),
    );
  }
}

function keyFor(text: string, lowered = toLowerCase(text)): Slice {
  return Slice.of(lowered === text ? text : `${lowered}\0${text}`);
}

export class Lexicon implements LargeValue {
  private readonly arena: Arena;
  private readonly entries: SortedEntries;
  private entryBytes: number;

  /** An empty one, or the one that a descriptor stands for. */
  constructor(
    private readonly context: StructureContext,
    descriptor?: DescriptorReader,
  ) {
    this.arena = context.arena;
    this.entries = new SortedEntries(context, descriptor);
    this.entryBytes = descriptor?.word() ?? 0;
  }

  get size(): number {
    return this.entries.table.size;
  }

  get sizeBytes(): number {
    return this.entryBytes + this.entries.sizeBytes;
  }

  get heapBytes(): number {
    return this.entries.heapBytes;
  }

  get isParkable(): boolean {
    return this.entries.table.isParkable;
  }

  park(out: DescriptorWriter): void {
    this.entries.park(out);
    out.word(this.entryBytes);
  }

  /** Case matters here. */
  find(text: string): Phrase | undefined {
    const entry = this.entries.table.find(keyFor(text));
    return entry === NULL ? undefined : new Phrase(this.arena, entry);
  }

  hasInAnyCase(lowered: Slice): boolean {
    const rank = this.entries.countUpTo(lowered, false);
    let isThere = false;
    this.forEach(
      (phrase) => {
        isThere = phrase.lowered.equals(lowered);
      },
      rank,
      rank + 1,
    );
    return isThere;
  }

  /** Returns whether the phrase is new. `payload` may be the one that it has now. */
  set(text: string, score: number, payload = NO_PAYLOAD): boolean {
    const { arena } = this;
    const lowered = toLowerCase(text);
    const key = keyFor(text, lowered);
    const entry = createEntry(arena, key, HEADER_BYTES + payload.length);
    const region = arena.regionOf(entry);
    const at = payloadOffsetOf(arena, entry);
    region.view.setFloat32(at + SCORE_AT, score, true);
    region.view.setInt32(at + LOWERED_LENGTH_AT, lowered.length, true);
    region.view.setInt32(at + PAYLOAD_LENGTH_AT, payload.length, true);
    payload.copyTo(region, at + HEADER_BYTES);
    const isNew = !this.removeKey(key);
    this.entryBytes += arena.capacityOf(entry);
    try {
      this.entries.add(entry);
    } catch (error) {
      this.free(entry);
      throw error;
    }
    return isNew;
  }

  remove(text: string): boolean {
    return this.removeKey(keyFor(text));
  }

  forEach(visit: (phrase: Phrase) => void, from = 0, to = this.size): void {
    this.entries.forEachEntry(from, to, (entry) => visit(new Phrase(this.arena, entry)));
  }

  /** `prefix` is in lower case. */
  forEachWithPrefix(prefix: Slice, visit: (phrase: Phrase) => void): void {
    this.forEach(visit, this.entries.countUpTo(prefix, false), this.entries.countThroughPrefix(prefix));
  }

  /** Visits the phrases that begin with something near a pattern, or are near it as a whole. */
  forEachNear(pattern: EditDistance, by: 'prefix' | 'whole', visit: (phrase: Phrase, distance: number) => void): void {
    let rank = 0;
    const tryOne = (phrase: Phrase) => {
      const { lowered } = phrase;
      const distance = by === 'prefix' ? pattern.toPrefixOf(lowered) : pattern.to(lowered);
      const isNear = distance <= pattern.maxDistance;
      if (isNear) visit(phrase, distance);
      const skipsAhead = !isNear && pattern.hopelessBytes <= lowered.length;
      rank = skipsAhead ? this.entries.countThroughPrefix(lowered.head(pattern.hopelessBytes)) : rank + 1;
    };
    while (rank < this.size) this.forEach(tryOne, rank, rank + 1);
  }

  /** Shows `visit` the phrases as they are now, in no order, while they go on changing. */
  capture(visit: (phrase: Phrase) => void): Capture {
    return this.entries.table.capture((entry) => visit(new Phrase(this.arena, entry)));
  }

  clone(): Lexicon {
    return fillOrRelease(new Lexicon(this.context), (copy) => {
      this.forEach(({ text, score, payload }) => void copy.set(text.toString(), score, payload));
    });
  }

  release(effort: number): boolean {
    return this.entries.release(effort, (entry) => this.free(entry));
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.entries.compact(cursor, relocate, () => {});
  }

  private removeKey(key: Slice): boolean {
    const entry = this.entries.table.find(key);
    if (entry === NULL) return false;
    this.entries.remove(key);
    this.free(entry);
    return true;
  }

  private free(entry: Ref): void {
    this.entryBytes -= this.arena.capacityOf(entry);
    this.arena.free(entry);
  }
}

export function unparkLexicon(context: StructureContext, descriptor: DescriptorReader): Lexicon {
  return new Lexicon(context, descriptor);
}
