/**
 * The one block that a key takes: a table entry whose payload is
 *
 *     header: 4 bytes │ expiry, if it has one │ body
 *
 *     header:  access (LRU or LFU): 24 bits │ spare │ snapshot mark │ has expiry │ encoding: 5 bits
 *     expiry:  Unix milliseconds: 8 bytes │ place in the expiry queue: 4 bytes
 *     body:    length: 1 byte │ bytes            an inline string, padded so that either of the next would fit
 *              a block, or a handle's id: 4 bytes
 */
import { copyBytes, EMPTY_REGION } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { type Int64, readInt64, writeInt64 } from '../../numbers/int64.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { createEntry, keyOf, payloadOffsetAt } from '../structures/entry.ts';
import { ENCODINGS, Encoding, Storage, type ValueType } from './encoding.ts';
import type { LargeValue, Store } from './store.ts';

const HEADER_BYTES = 4;
const QUEUE_PLACE_AT = HEADER_BYTES + 8;
const EXPIRY_BYTES = 12;
const WORD_BYTES = 4;
const INLINE_LENGTH_BYTES = 1;

const ENCODING_MASK = 0x1f;
const HAS_EXPIRY = 0x20;
const SNAPSHOT_MARK = 0x40;
const FLAGS_MASK = 0xff;
const ACCESS_SHIFT = 8;

export const INLINE_STRING_MAX_BYTES = 255;

/** The time at which a key ends, in Unix milliseconds, or undefined for a key that stays. */
export type Expiry = Int64 | undefined;

function inlineBodyBytes(length: number): number {
  return Math.max(INLINE_LENGTH_BYTES + length, WORD_BYTES);
}

/** A view of a record. It goes stale when the key is deleted, overwritten, or gains or loses its expiry. */
export class KeyRecord {
  ref = NULL;
  private region = EMPTY_REGION;
  private headerAt = 0;

  constructor(readonly store: Store) {}

  open(ref: Ref): this {
    const { arena } = this.store;
    const region = arena.regionOf(ref);
    this.ref = ref;
    if (this.region !== region) this.region = region;
    this.headerAt = payloadOffsetAt(region, arena.offsetOf(ref));
    return this;
  }

  /** Points the view at a new record that holds an empty string, and has room for one of `inlineBytes`. */
  create(key: Slice, expiry?: Expiry, inlineBytes = 0): this {
    const expiryBytes = expiry === undefined ? 0 : EXPIRY_BYTES;
    this.open(createEntry(this.store.arena, key, HEADER_BYTES + expiryBytes + inlineBodyBytes(inlineBytes)));
    this.region.view.setInt32(this.headerAt, Encoding.InlineString | (expiryBytes > 0 ? HAS_EXPIRY : 0), true);
    if (expiry !== undefined) this.changeExpiry(expiry);
    this.region.bytes[this.bodyAt] = 0;
    return this;
  }

  /** Points the view at a new record that takes over the value, access and mark of `source`. */
  createLike(source: KeyRecord, key: Slice, expiry: Expiry): this {
    const inlineBytes = source.encoding === Encoding.InlineString ? source.region.bytes[source.bodyAt] : 0;
    this.create(key, expiry, inlineBytes);
    const header = source.region.view.getInt32(source.headerAt, true);
    this.region.view.setInt32(this.headerAt, (header & ~HAS_EXPIRY) | (this.flags & HAS_EXPIRY), true);
    copyBytes(source.region, source.bodyAt, this.region, this.bodyAt, inlineBodyBytes(inlineBytes));
    return this;
  }

  /** Valid as long as the view is. */
  key(into?: Slice): Slice {
    return keyOf(this.store.arena, this.ref, into);
  }

  get encoding(): Encoding {
    return this.flags & ENCODING_MASK;
  }

  get type(): ValueType {
    return ENCODINGS[this.encoding].type;
  }

  get storage(): Storage {
    return ENCODINGS[this.encoding].storage;
  }

  get access(): number {
    return this.region.view.getInt32(this.headerAt, true) >>> ACCESS_SHIFT;
  }

  set access(bits: number) {
    this.region.view.setInt32(this.headerAt, (bits << ACCESS_SHIFT) | (this.flags & FLAGS_MASK), true);
  }

  get mark(): boolean {
    return (this.flags & SNAPSHOT_MARK) !== 0;
  }

  set mark(mark: boolean) {
    this.region.bytes[this.headerAt] = (this.flags & ~SNAPSHOT_MARK) | (mark ? SNAPSHOT_MARK : 0);
  }

  get hasExpiry(): boolean {
    return (this.flags & HAS_EXPIRY) !== 0;
  }

  get expiry(): Expiry {
    return this.hasExpiry ? readInt64(this.region.view, this.headerAt + HEADER_BYTES) : undefined;
  }

  /** For a record that already has an expiry. If it is in a database, use `Database.setExpiry`. */
  changeExpiry(expiry: Int64): void {
    writeInt64(this.region.view, this.headerAt + HEADER_BYTES, expiry);
  }

  get queuePlace(): number {
    return this.region.view.getInt32(this.headerAt + QUEUE_PLACE_AT, true);
  }

  set queuePlace(place: number) {
    this.region.view.setInt32(this.headerAt + QUEUE_PLACE_AT, place, true);
  }

  /** The memory of the record and its value. */
  get sizeBytes(): number {
    const { arena } = this.store;
    const ownBytes = arena.capacityOf(this.ref);
    if (this.storage === Storage.Inline) return ownBytes;
    return ownBytes + (this.storage === Storage.Block ? arena.capacityOf(this.block) : this.handle.sizeBytes);
  }

  get block(): Ref {
    return this.word as Ref;
  }

  /** Takes note that the value's block has moved. */
  set block(block: Ref) {
    this.region.view.setInt32(this.bodyAt, block, true);
  }

  get handleId(): number {
    return this.word;
  }

  get handle(): LargeValue {
    return this.store.handles.get(this.word);
  }

  /** Changes the encoding. The former block or LargeValue is the caller's to free. */
  holdBlock(encoding: Encoding, block: Ref): void {
    this.hold(encoding, block);
  }

  /** Changes the encoding. The former block or LargeValue is the caller's to free. */
  holdHandle(encoding: Encoding, value: LargeValue): void {
    this.hold(encoding, this.store.handles.add(value));
  }

  /** Gives a record made by `createLike` a value of its own, so that the source can stay. */
  unshareValue(): void {
    if (this.storage === Storage.Block) this.block = this.store.arena.duplicate(this.block);
    else if (this.storage === Storage.Handle) this.setWord(this.store.handles.add(this.handle.clone()));
  }

  /** Frees the record with its value. A LargeValue is returned instead, for the caller to release in steps. */
  destroy(): LargeValue | undefined {
    const { arena, handles } = this.store;
    const { storage, word } = this;
    arena.free(this.ref);
    if (storage === Storage.Block) arena.free(word as Ref);
    if (storage !== Storage.Handle) return undefined;
    const value = handles.get(word);
    handles.remove(word);
    return value;
  }

  readInline(into: Slice): Slice {
    const { region, bodyAt } = this;
    return into.set(region, bodyAt + INLINE_LENGTH_BYTES, region.bytes[bodyAt]);
  }

  /** Whether the record is of the right size for an inline string of this length. */
  suitsInline(length: number): boolean {
    const { arena } = this.store;
    return arena.suits(this.ref, this.bodyAt - arena.offsetOf(this.ref) + inlineBodyBytes(length));
  }

  writeInline(value: Slice): void {
    const { region, bodyAt } = this;
    region.bytes[bodyAt] = value.length;
    value.copyTo(region, bodyAt + INLINE_LENGTH_BYTES);
  }

  private get flags(): number {
    return this.region.bytes[this.headerAt];
  }

  private get bodyAt(): number {
    return this.headerAt + HEADER_BYTES + (this.hasExpiry ? EXPIRY_BYTES : 0);
  }

  private get word(): number {
    return this.region.view.getInt32(this.bodyAt, true);
  }

  private setWord(word: number): void {
    this.region.view.setInt32(this.bodyAt, word, true);
  }

  private hold(encoding: Encoding, word: number): void {
    if (this.storage === Storage.Handle) this.store.handles.remove(this.word);
    this.region.bytes[this.headerAt] = (this.flags & ~ENCODING_MASK) | encoding;
    this.setWord(word);
  }
}
