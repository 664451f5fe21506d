/**
 * The one block that a key takes: a table entry whose payload is
 *
 *     header: 4 bytes │ expiry, if it has one │ body
 *
 *     header:  access (LRU or LFU): 24 bits │ inline │ snapshot mark │ wide expiry │ has expiry │ encoding: 4 bits
 *     expiry:  place in the expiry queue: 4 bytes │ Unix milliseconds: 6 bytes, or 8 if wide
 *     body:    length: 1 byte │ bytes            an inline value, padded so that either of the next would fit
 *              a block, or a handle's id: 4 bytes
 */
import { copyBytes, EMPTY_REGION, type Region } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { type Int64, readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { createEntry, keyOf, payloadOffsetAt } from '../structures/entry.ts';
import type { PackedView } from '../structures/packed-view.ts';
import { ENCODINGS, Encoding, Storage, type ValueType } from './encoding.ts';
import type { LargeValue, Store } from './store.ts';

const HEADER_BYTES = 4;
const QUEUE_PLACE_AT = HEADER_BYTES;
const WORD_BYTES = 4;
const TIME_AT = QUEUE_PLACE_AT + WORD_BYTES;
const NARROW_TIME_BYTES = 6;
const WIDE_TIME_BYTES = 8;
const WORD_RANGE = 2 ** 32;
const INLINE_LENGTH_BYTES = 1;
/** Six bytes reach from 1970 to the year 10889. */
const NARROW_TIME_LIMIT = 2 ** 48;

const ENCODING_MASK = 0xf;
const EXPIRY_SHIFT = 4;
const HAS_EXPIRY = 0x10;
const WIDE_EXPIRY = 0x20;
const EXPIRY_MASK = HAS_EXPIRY | WIDE_EXPIRY;
const SNAPSHOT_MARK = 0x40;
const INLINE = 0x80;
const FLAGS_MASK = 0xff;
const ACCESS_SHIFT = 8;

/** From the header to the body, by the two bits of the expiry. */
const BODY_OFFSETS = Uint8Array.of(HEADER_BYTES, TIME_AT + NARROW_TIME_BYTES, 0, TIME_AT + WIDE_TIME_BYTES);
const TYPES = Uint8Array.from(ENCODINGS, ({ type }) => type);
const STORAGES = Uint8Array.from(ENCODINGS, ({ storage }) => storage);

export const INLINE_MAX_BYTES = 255;

/** The time at which a key ends, in Unix milliseconds, or undefined for a key that stays. */
export type Expiry = Int64 | undefined;

function inlineBodyBytes(length: number): number {
  return Math.max(INLINE_LENGTH_BYTES + length, WORD_BYTES);
}

function expiryFlagsFor(expiry: Expiry): number {
  if (expiry === undefined) return 0;
  return typeof expiry === 'number' && expiry >= 0 && expiry < NARROW_TIME_LIMIT ? HAS_EXPIRY : EXPIRY_MASK;
}

function bodyOffsetFor(flags: number): number {
  return BODY_OFFSETS[(flags & EXPIRY_MASK) >> EXPIRY_SHIFT];
}

function expiryAt({ view }: Region, headerAt: number): Int64 {
  const at = headerAt + TIME_AT;
  if (view.getUint8(headerAt) & WIDE_EXPIRY) return readInt64(view, at);
  return view.getUint16(at + WORD_BYTES, true) * WORD_RANGE + view.getUint32(at, true);
}

/** The expiry of a record that has one, rounded if it is past 2^53. This is quicker than opening a view. */
export function expiryMsOf(arena: Arena, ref: Ref): number {
  const region = arena.regionOf(ref);
  return Number(expiryAt(region, payloadOffsetAt(region, arena.offsetOf(ref))));
}

/** A view of a record. It goes stale when the key is deleted, overwritten or given an expiry, or the command ends. */
export class KeyRecord {
  constructor(
    readonly store: Store,
    public ref = NULL,
    private region = EMPTY_REGION,
    private headerAt = 0,
  ) {}

  copyView(): KeyRecord {
    return new KeyRecord(this.store, this.ref, this.region, this.headerAt);
  }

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
    const flags = Encoding.InlineString | INLINE | expiryFlagsFor(expiry);
    this.open(createEntry(this.store.arena, key, bodyOffsetFor(flags) + inlineBodyBytes(inlineBytes)));
    this.region.view.setInt32(this.headerAt, flags, true);
    if (expiry !== undefined) this.changeExpiry(expiry);
    this.region.bytes[this.bodyAt] = 0;
    return this;
  }

  /**
   * Points the view at a new record that takes over the value, access and mark of `source`. It has room for an inline
   * value of at least `roomBytes`.
   */
  createLike(source: KeyRecord, key: Slice, expiry: Expiry, roomBytes = 0): this {
    const inlineBytes = source.inlineLength;
    this.create(key, expiry, Math.max(inlineBytes, roomBytes));
    const header = source.region.view.getInt32(source.headerAt, true);
    this.region.view.setInt32(this.headerAt, (header & ~EXPIRY_MASK) | expiryFlagsFor(expiry), true);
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
    return TYPES[this.encoding];
  }

  get storage(): Storage {
    return this.isInline ? Storage.Inline : STORAGES[this.encoding];
  }

  get isInline(): boolean {
    return (this.flags & INLINE) !== 0;
  }

  /** 0 if the value is elsewhere. */
  get inlineLength(): number {
    return this.isInline ? this.region.bytes[this.bodyAt] : 0;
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
    return this.hasExpiry ? expiryAt(this.region, this.headerAt) : undefined;
  }

  /** Whether the record is laid out for this expiry, or for the lack of one. */
  suitsExpiry(expiry: Expiry): boolean {
    return (this.flags & EXPIRY_MASK) === expiryFlagsFor(expiry);
  }

  /** For a record that suits the expiry. If it is in a database, use `Database.setExpiry`. */
  changeExpiry(expiry: Int64): void {
    const { view } = this.region;
    const at = this.headerAt + TIME_AT;
    if (typeof expiry === 'bigint' || this.flags & WIDE_EXPIRY) {
      writeInt64(view, at, expiry);
    } else {
      view.setUint32(at, expiry >>> 0, true);
      view.setUint16(at + WORD_BYTES, expiry / WORD_RANGE, true);
    }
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

  /** Points a view at the record's listpack or intset. */
  show<View extends PackedView>(view: View): View {
    if (!this.isInline) return view.open(this.block);
    const { arena } = this.store;
    const start = this.bodyAt + INLINE_LENGTH_BYTES;
    const roomBytes = arena.offsetOf(this.ref) + arena.capacityOf(this.ref) - start;
    return view.openInline(this.region, start, Math.min(roomBytes, INLINE_MAX_BYTES));
  }

  /** Must come after each change through such a view, which may have moved. */
  follow(view: PackedView): void {
    if (view.block === NULL) this.region.bytes[this.bodyAt] = view.sizeBytes;
    else if (this.isInline) this.hold(this.encoding, view.block);
    else this.block = view.block;
  }

  /** Comes before holding the value in another way. */
  freeBlock(): void {
    if (!this.isInline) this.store.arena.free(this.block);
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

  /** Changes the encoding. The record must suit the bytes, and its former block is the caller's to free. */
  holdInline(encoding: Encoding, value: Slice): void {
    this.region.bytes[this.headerAt] = (this.flags & ~ENCODING_MASK) | INLINE | encoding;
    this.writeInline(value);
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

  /** Whether the record is of the right size for an inline value of this length. */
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
    return this.headerAt + bodyOffsetFor(this.flags);
  }

  private get word(): number {
    return this.region.view.getInt32(this.bodyAt, true);
  }

  private setWord(word: number): void {
    this.region.view.setInt32(this.bodyAt, word, true);
  }

  private hold(encoding: Encoding, word: number): void {
    if (this.storage === Storage.Handle) this.store.handles.remove(this.word);
    this.region.bytes[this.headerAt] = (this.flags & ~(INLINE | ENCODING_MASK)) | encoding;
    this.setWord(word);
  }
}
