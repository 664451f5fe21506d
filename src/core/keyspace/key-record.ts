/**
 * The one block that a key takes: a table entry whose payload is
 *
 *     header: 4 bytes │ expiry, if it has one │ type and encoding: 1 byte, unless the type is PLAIN_TYPE │ body
 *
 *     header:  access (LRU or LFU): 24 bits │ spare: 2 │ snapshot mark │ storage: 2 │ typed │ wide expiry │ has expiry
 *     expiry:  place in the expiry queue: 4 bytes │ Unix milliseconds: 6 bytes, or 8 if wide
 *     body:    length: 1 byte │ bytes            an inline value, padded so that the next would fit
 *              a block, a descriptor, or a handle's id: 4 bytes
 */

import { copyBytes, EMPTY_REGION, type Region } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { type Int64, readInt64, WORD_RANGE, writeInt64 } from '../../numbers/int64.ts';
import { IS_CHECKING } from '../common/checks.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { createEntry, keyOf, payloadOffsetAt } from '../structures/entry.ts';
import type { LargeValue } from '../structures/large-value.ts';
import type { PackedView } from '../structures/packed-view.ts';
import type { Edit } from './edit.ts';
import { isParkable } from './parked-values.ts';
import type { Store } from './store.ts';
import type { TypeDefinition } from './type-definition.ts';
import type { TypeId } from './value.ts';
import { PLAIN_TYPE } from './value.ts';

const HEADER_BYTES = 4;
const QUEUE_PLACE_AT = HEADER_BYTES;
const WORD_BYTES = 4;
const TIME_AT = QUEUE_PLACE_AT + WORD_BYTES;
const NARROW_TIME_BYTES = 6;
const WIDE_TIME_BYTES = 8;
const INLINE_LENGTH_BYTES = 1;
/** Six bytes reach from 1970 to the year 10889. */
const NARROW_TIME_LIMIT = 2 ** 48;

const HAS_EXPIRY = 0x01;
const WIDE_SHIFT = 1;
const WIDE_EXPIRY = 1 << WIDE_SHIFT;
const TYPED_SHIFT = 2;
const TYPED = 1 << TYPED_SHIFT;
const STORAGE_SHIFT = 3;
const STORAGE_MASK = 0x18;
const SNAPSHOT_MARK = 0x20;
const EXPIRY_MASK = HAS_EXPIRY | WIDE_EXPIRY;
const ACCESS_SHIFT = 8;

const TYPE_BYTES = 1;
const TYPE_SHIFT = 3;
const ENCODING_MASK = 0x7;

/** Where a value is kept. */
export enum Storage {
  Inline,
  /** In one block of the arena. */
  Block,
  /** In the many blocks of a LargeValue. */
  Handle,
  /** The same, with a descriptor in place of the LargeValue's objects. */
  Parked,
}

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

/** From the header to the body. Each flag, taken as 0 or 1, adds its part, which needs no branch. */
function bodyOffsetFor(flags: number): number {
  const expiryBytes = (flags & HAS_EXPIRY) * (WORD_BYTES + NARROW_TIME_BYTES);
  const widthBytes = ((flags & WIDE_EXPIRY) >> WIDE_SHIFT) * (WIDE_TIME_BYTES - NARROW_TIME_BYTES);
  return HEADER_BYTES + expiryBytes + widthBytes + ((flags & TYPED) >> TYPED_SHIFT) * TYPE_BYTES;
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
  /** Set while this view is the one through which a command changes the key. */
  edit: Edit | undefined = undefined;

  constructor(
    readonly store: Store,
    public ref = NULL,
    private region = EMPTY_REGION,
    private headerAt = 0,
    private bodyAt = 0,
  ) {}

  copyView(): KeyRecord {
    return new KeyRecord(this.store, this.ref, this.region, this.headerAt, this.bodyAt);
  }

  open(ref: Ref): this {
    const { arena } = this.store;
    const region = arena.regionOf(ref);
    this.ref = ref;
    if (this.region !== region) this.region = region;
    this.headerAt = payloadOffsetAt(region, arena.offsetOf(ref));
    this.bodyAt = this.headerAt + bodyOffsetFor(this.flags);
    return this;
  }

  /** Points the view at a new record with an empty inline value, and room for one of `inlineBytes`. */
  create(key: Slice, type: TypeId, expiry?: Expiry, inlineBytes = 0): this {
    const flags = expiryFlagsFor(expiry) | (type === PLAIN_TYPE ? 0 : TYPED);
    this.open(createEntry(this.store.arena, key, bodyOffsetFor(flags) + inlineBodyBytes(inlineBytes)));
    const { region, headerAt } = this;
    const bodyAt = headerAt + bodyOffsetFor(flags);
    this.bodyAt = bodyAt;
    region.view.setInt32(headerAt, flags, true);
    if (expiry !== undefined) this.changeExpiry(expiry);
    if (type !== PLAIN_TYPE) region.bytes[bodyAt - TYPE_BYTES] = type << TYPE_SHIFT;
    region.bytes[bodyAt] = 0;
    return this;
  }

  /**
   * Points the view at a new record that takes over the value, access and mark of `source`. It has room for an inline
   * value of at least `roomBytes`.
   */
  createLike(source: KeyRecord, key: Slice, expiry: Expiry, roomBytes = 0): this {
    const inlineBytes = source.inlineLength;
    this.create(key, source.type, expiry, Math.max(inlineBytes, roomBytes));
    const header = source.region.view.getInt32(source.headerAt, true);
    const expiryFlags = expiryFlagsFor(expiry);
    this.region.view.setInt32(this.headerAt, (header & ~EXPIRY_MASK) | expiryFlags, true);
    if (header & TYPED) this.encoding = source.encoding;
    copyBytes(source.region, source.bodyAt, this.region, this.bodyAt, inlineBodyBytes(inlineBytes));
    return this;
  }

  /** Valid as long as the view is. */
  key(into?: Slice): Slice {
    return keyOf(this.store.arena, this.ref, into);
  }

  get type(): TypeId {
    const { bytes } = this.region;
    return bytes[this.headerAt] & TYPED ? ((bytes[this.bodyAt - TYPE_BYTES] >> TYPE_SHIFT) as TypeId) : PLAIN_TYPE;
  }

  get definition(): TypeDefinition {
    return this.store.types.withId(this.type);
  }

  /** From 0 to 7, with a meaning that is the type's own. PLAIN_TYPE has none. */
  get encoding(): number {
    return this.region.bytes[this.bodyAt - TYPE_BYTES] & ENCODING_MASK;
  }

  set encoding(encoding: number) {
    this.region.bytes[this.bodyAt - TYPE_BYTES] = (this.type << TYPE_SHIFT) | encoding;
  }

  get storage(): Storage {
    return (this.flags & STORAGE_MASK) >> STORAGE_SHIFT;
  }

  get isInline(): boolean {
    return this.storage === Storage.Inline;
  }

  /** Whether the value is a LargeValue, parked or not. */
  get isLarge(): boolean {
    return this.storage >= Storage.Handle;
  }

  /** 0 if the value is elsewhere. */
  get inlineLength(): number {
    return this.isInline ? this.region.bytes[this.bodyAt] : 0;
  }

  /** The longest inline value that it has room for. */
  get inlineCapacity(): number {
    const { arena } = this.store;
    const end = arena.offsetOf(this.ref) + arena.capacityOf(this.ref);
    return Math.min(end - this.bodyAt - INLINE_LENGTH_BYTES, INLINE_MAX_BYTES);
  }

  get access(): number {
    return this.region.view.getInt32(this.headerAt, true) >>> ACCESS_SHIFT;
  }

  set access(bits: number) {
    const { view } = this.region;
    view.setInt32(this.headerAt, (bits << ACCESS_SHIFT) | view.getUint8(this.headerAt), true);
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
    const { storage } = this;
    if (storage === Storage.Inline) return ownBytes;
    const outerBytes = storage === Storage.Handle ? this.handle.heapBytes : arena.capacityOf(this.block);
    return ownBytes + outerBytes + (storage === Storage.Block ? 0 : this.handle.sizeBytes);
  }

  /** The value's one block, or its descriptor. */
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
    return view.openInline(this.region, this.bodyAt + INLINE_LENGTH_BYTES, this.inlineCapacity);
  }

  /** Must come after each change through such a view, which may have moved. */
  follow(view: PackedView): void {
    if (view.block === NULL) this.region.bytes[this.bodyAt] = view.sizeBytes;
    else if (this.isInline) this.holdBlock(view.block);
    else this.block = view.block;
  }

  get handleId(): number {
    return this.word;
  }

  /** The value of a record that `isLarge`. */
  get handle(): LargeValue {
    const { store } = this;
    return this.storage === Storage.Handle ? store.handles.get(this.word) : store.parked.open(this.block, this.type);
  }

  /** Frees the value's former block. A former LargeValue is the caller's to release. */
  holdBlock(block: Ref): void {
    this.hold(Storage.Block, block);
  }

  /** Likewise. */
  holdHandle(value: LargeValue): void {
    this.hold(Storage.Handle, this.store.handles.add(value));
  }

  /** Likewise, after copying the bytes, which the record must suit. */
  holdInline(value: Slice): void {
    const { storage, word } = this;
    this.setStorage(Storage.Inline);
    this.writeInline(value);
    this.letGo(storage, word);
  }

  /** Leaves the record with an empty inline value, and gives its block to the caller. */
  takeBlock(): Ref {
    const { block } = this;
    this.setStorage(Storage.Inline);
    this.setWord(0);
    return block;
  }

  /** Lets `handle` be changed, until `endChange`. */
  beginChange(): void {
    if (this.storage === Storage.Parked && !this.store.parked.lend(this.block, this.type)) this.wake();
  }

  endChange(): void {
    if (this.storage !== Storage.Parked) return;
    const descriptor = this.store.parked.takeBack(this.block);
    if (descriptor === NULL) this.wake();
    else this.block = descriptor;
  }

  /** Gives a parked value objects of its own, which may be changed. */
  wake(): void {
    if (this.storage !== Storage.Parked) return;
    const { handles, parked } = this.store;
    this.setWord(handles.add(parked.take(this.block, this.type)));
    this.setStorage(Storage.Handle);
  }

  /** Parks the value if it can be. Throws OutOfMemory. */
  park(): void {
    if (this.storage !== Storage.Handle || !isParkable(this.handle)) return;
    this.hold(Storage.Parked, this.store.parked.park(this.handle, this.type));
  }

  /** Gives a record made by `createLike` a value of its own, so that the source can stay. */
  unshareValue(): void {
    if (this.storage === Storage.Block) {
      this.block = this.store.arena.duplicate(this.block);
    } else if (this.isLarge) {
      this.setWord(this.store.handles.add(this.handle.clone()));
      this.setStorage(Storage.Handle);
    }
  }

  /** Frees the record alone, whose value another has taken over. */
  free(): void {
    if (IS_CHECKING) this.store.views.invalidate(this.ref);
    this.store.arena.free(this.ref);
  }

  /** Frees the record with its value. A LargeValue is returned instead, for the caller to release in steps. */
  destroy(): LargeValue | undefined {
    const large = this.letGo(this.storage, this.word);
    this.free();
    return large;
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

  private get word(): number {
    return this.region.view.getInt32(this.bodyAt, true);
  }

  private setWord(word: number): void {
    this.region.view.setInt32(this.bodyAt, word, true);
  }

  private setStorage(storage: Storage): void {
    this.region.bytes[this.headerAt] = (this.flags & ~STORAGE_MASK) | (storage << STORAGE_SHIFT);
  }

  private hold(storage: Storage, word: number): void {
    this.letGo(this.storage, this.word);
    this.setStorage(storage);
    this.setWord(word);
  }

  private letGo(storage: Storage, word: number): LargeValue | undefined {
    if (storage === Storage.Block) this.store.arena.free(word as Ref);
    if (storage === Storage.Parked) return this.store.parked.take(word as Ref, this.type);
    return storage === Storage.Handle ? this.store.handles.remove(word) : undefined;
  }
}
