/**
 * Where a term occurs in one document. These are the details of its posting:
 *
 *     frequency: varint │ fields: a bit for each, seven to a byte as in a varint │ positions, as differences: varints
 */
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Ref } from '../../core/memory/ref.ts';
import type { PostingCursor } from '../storage/posting-cursor.ts';
import { type Term, TermWord } from '../storage/term.ts';
import { appendVarint, GROUP_BITS, MORE, VarintReader } from '../storage/varint.ts';

const MAX_COUNT = 2 ** 31 - 1;
const LAST = -1;
const FIRST_CAPACITY = 1024;
const MAX_KEPT_CAPACITY = 64 * 1024;

// The words of a slot, which is one term, and of an occurrence.
const ENTRY = 0;
const FREQUENCY = 1;
const FIRST = 2;
const LATEST = 3;
const POSITION = 0;
const FIELD = 1;
const NEXT = 2;
const ROW_WORDS = 4;

/** Some of the text fields, by their numbers, in the layout of a posting. */
export type FieldMask = Uint8Array;

export function maskOf(fieldNumbers: readonly number[]): FieldMask {
  const mask = new Uint8Array(Math.ceil((Math.max(0, ...fieldNumbers) + 1) / GROUP_BITS));
  for (const number of fieldNumbers) mask[Math.floor(number / GROUP_BITS)] |= 1 << (number % GROUP_BITS);
  return mask;
}

const details = new VarintReader();

export function frequencyAt(cursor: PostingCursor): number {
  return details.open(cursor.bytes, cursor.detailsAt).read();
}

export function occursIn(mask: FieldMask, { bytes, detailsAt }: PostingCursor): boolean {
  let at = detailsAt;
  while (bytes[at++] >= MORE);
  for (let group = 0; group < mask.length; group++, at++) {
    if ((bytes[at] & mask[group]) !== 0) return true;
    if (bytes[at] < MORE) break;
  }
  return false;
}

export function appendPositionsAt(cursor: PostingCursor, positions: number[]): void {
  frequencyAt(cursor);
  while (details.bytes[details.at++] >= MORE);
  for (let position = 0; details.at < cursor.at; positions.push(position)) position += details.read();
}

function withRoomFor(rows: Int32Array, row: number): Int32Array {
  if (row < rows.length) return rows;
  const larger = new Int32Array(2 * rows.length);
  larger.set(rows);
  return larger;
}

/**
 * Gathers the occurrences of one document by term. A term's entry says which slot it has, and the slot says whose it
 * is, so what earlier documents have left in the entries does no harm and need not be cleared.
 */
export class Occurrences {
  termCount = 0;
  /** Of the details that it has given. */
  positionCount = 0;
  positionBytes = 0;
  private slots: Int32Array = new Int32Array(FIRST_CAPACITY);
  private occurrences: Int32Array = new Int32Array(FIRST_CAPACITY);
  private occurrenceCount = 0;
  private readonly encoded = new ByteBuffer();
  private readonly shown = new Slice();

  clear(): void {
    this.termCount = this.occurrenceCount = this.positionCount = this.positionBytes = 0;
    if (this.occurrences.length <= MAX_KEPT_CAPACITY) return;
    this.slots = new Int32Array(FIRST_CAPACITY);
    this.occurrences = new Int32Array(FIRST_CAPACITY);
  }

  /** Fields and positions must not descend. */
  add(term: Term, fieldNumber: number, position: number, frequency: number): void {
    const row = this.occurrenceCount++ * ROW_WORDS;
    const occurrences = withRoomFor(this.occurrences, row);
    this.occurrences = occurrences;
    occurrences[row + POSITION] = Math.min(position, MAX_COUNT);
    occurrences[row + FIELD] = fieldNumber;
    occurrences[row + NEXT] = LAST;
    let slot = term.get(TermWord.Slot);
    if (slot < this.termCount * ROW_WORDS && this.slots[slot + ENTRY] === term.entry) {
      occurrences[this.slots[slot + LATEST] + NEXT] = row;
    } else {
      slot = this.termCount++ * ROW_WORDS;
      term.set(TermWord.Slot, slot);
      this.slots = withRoomFor(this.slots, slot);
      this.slots[slot + ENTRY] = term.entry;
      this.slots[slot + FREQUENCY] = 0;
      this.slots[slot + FIRST] = row;
    }
    this.slots[slot + LATEST] = row;
    this.slots[slot + FREQUENCY] = Math.min(this.slots[slot + FREQUENCY] + frequency, MAX_COUNT);
  }

  entryOf(index: number): Ref {
    return this.slots[index * ROW_WORDS + ENTRY] as Ref;
  }

  frequencyOf(index: number): number {
    return this.slots[index * ROW_WORDS + FREQUENCY];
  }

  /** Valid until the next call. */
  detailsOf(index: number, frequency: number, keepsPositions: boolean): Slice {
    const { encoded, occurrences } = this;
    const first = this.slots[index * ROW_WORDS + FIRST];
    encoded.clear();
    appendVarint(encoded, frequency);
    let bits = 0;
    for (let row = first, firstField = 0; row !== LAST; row = occurrences[row + NEXT]) {
      for (; occurrences[row + FIELD] >= firstField + GROUP_BITS; firstField += GROUP_BITS, bits = 0) {
        encoded.appendByte(bits | MORE);
      }
      bits |= 1 << (occurrences[row + FIELD] - firstField);
    }
    encoded.appendByte(bits);
    const positionsAt = encoded.length;
    for (let row = keepsPositions ? first : LAST, previous = 0; row !== LAST; row = occurrences[row + NEXT]) {
      appendVarint(encoded, occurrences[row + POSITION] - previous);
      previous = occurrences[row + POSITION];
      this.positionCount++;
    }
    this.positionBytes += encoded.length - positionsAt;
    return this.shown.set(encoded.region, 0, encoded.length);
  }
}
