import { constants } from 'node:buffer';
import { fstatSync, readSync } from 'node:fs';
import { copyBytes, EMPTY_REGION, Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { BRIEF_STRING_AT, BRIEF_STRING_BYTES, kernels } from '../../kernels/kernels.ts';
import { type Int64, narrow, readInt64, writeDecimal } from '../../numbers/int64.ts';
import { MAX_STRING_BYTES } from '../memory/ref.ts';
import { Crc64 } from './crc64.ts';
import type { DecodedStrings } from './decoded-strings.ts';
import { DOUBLE_BYTES, Lead, TIME_BYTES, VALKEY_VERSION } from './format.ts';
import { countUsualRows, type RowRules } from './listpack-check.ts';
import { decompress, decompressBriefly, MAX_EXPANSION } from './lzf.ts';

const WINDOW_BYTES = 256 * 1024;
const STEP_BYTES = 2048;
const INT32_MAX_TEXT_LENGTH = 11;
/** With a high word below this, a 64-bit integer is a safe number. */
const SAFE_HIGH_WORD = 2 ** 21;

/** A file or a payload that is damaged, or holds something that this server lacks. The texts are latin1. */
export class RdbError extends Error {
  constructor(
    readonly reason: string,
    /** How far the reading had got. */
    readonly offset: number,
    /** Whether the data may well be sound. */
    readonly isUnsupported = false,
  ) {
    super(`${reason} (at offset ${offset})`);
  }
}

export class ChecksumError extends RdbError {}

/**
 * Decodes the parts of a file or a payload, and throws RdbError rather than read past its end.
 *
 * A file is read through a window. Each window is a new one, so the bytes of a slice stay valid as long as it is held.
 * Nothing is allocated for an announced length until the input has been seen to be long enough for it.
 */
export class RdbReader {
  /** Decides what the types mean that Redis and Valkey number alike. */
  version = 0;
  /** Set while another thread reads ahead. */
  decoded: DecodedStrings | undefined = undefined;
  /** How much it has expanded or checked for itself, which such a thread could have done. */
  decodedBytes = 0;
  private region = EMPTY_REGION;
  private at = 0;
  private end = 0;
  /** The offset in the input of the window's byte 0. */
  private origin = 0;
  /** The offset in the input up to which `crc` has been brought. It may be ahead of the reading. */
  private summedTo = 0;
  private stepEnd = 0;
  private readonly crc = new Crc64();
  private readonly packed = new Slice();

  private constructor(
    readonly fd: number,
    /** The offset at which the input ends. */
    readonly sizeBytes: number,
    private readonly sums: boolean,
  ) {}

  static ofBytes({ region, start, length }: Slice): RdbReader {
    const reader = new RdbReader(-1, length, false);
    reader.region = region;
    reader.at = start;
    reader.end = start + length;
    reader.origin = 0 - start;
    return reader;
  }

  /** The descriptor's own position is neither used nor moved. Without `sums`, `checksum` means nothing. */
  static ofFile(fd: number, offset = 0, sums = true): RdbReader {
    const reader = new RdbReader(fd, fstatSync(fd).size, sums);
    reader.origin = reader.summedTo = offset;
    return reader;
  }

  get offset(): number {
    return this.origin + this.at;
  }

  get leftBytes(): number {
    return this.sizeBytes - this.offset;
  }

  get isFromValkey(): boolean {
    return this.version >= VALKEY_VERSION;
  }

  /** For a value that is read in steps: true once in a few kilobytes. Pausing for each element slows a load. */
  endsStep(): boolean {
    if (this.offset < this.stepEnd) return false;
    this.stepEnd = this.offset + STEP_BYTES;
    return true;
  }

  /** Of all that has been read from a file, or undefined if it is not being summed. */
  checksum(): Slice | undefined {
    this.sum();
    return this.sums ? this.crc.toBytes() : undefined;
  }

  /** Goes on from the checksum that someone else has found for all before an offset, unless it has got further itself. */
  takeChecksum(offset: number, checksum: Slice): void {
    if (offset < this.summedTo) return;
    this.crc.resume(checksum);
    this.summedTo = offset;
  }

  fail(reason: string): never {
    throw new RdbError(reason, this.offset);
  }

  lack(reason: string): never {
    throw new RdbError(reason, this.offset, true);
  }

  byte(): number {
    const at = this.advance(1);
    return this.region.bytes[at];
  }

  peekByte(): number {
    const byte = this.byte();
    this.at--;
    return byte;
  }

  skip(length: number): void {
    for (let left = length; left > 0; left -= WINDOW_BYTES) this.advance(Math.min(left, WINDOW_BYTES));
  }

  raw(length: number, into = new Slice()): Slice {
    const at = this.advance(length);
    return into.set(this.region, at, length);
  }

  int32(): number {
    const at = this.advance(4);
    return this.region.view.getInt32(at, true);
  }

  time(): Int64 {
    const at = this.advance(TIME_BYTES);
    return readInt64(this.region.view, at);
  }

  double(): number {
    const at = this.advance(DOUBLE_BYTES);
    return this.region.view.getFloat64(at, true);
  }

  /** A length that stands for any 64-bit integer, taken as signed. */
  integer(): Int64 {
    return this.integerAfter(this.byte());
  }

  length(): number {
    return this.lengthAfter(this.byte());
  }

  /** A length that announces so many things, each of a byte or more. */
  count(): number {
    const count = this.length();
    if (count > this.leftBytes) this.fail(`${count} elements are announced, but only ${this.leftBytes} bytes follow`);
    return count;
  }

  string(into = new Slice()): Slice {
    return this.readString(into, false);
  }

  /** Its bytes are valid only until the next such string of any reader, and no longer than the loader's slice. */
  briefString(into = new Slice()): Slice {
    return this.takeDecoded(into) ? into : this.readString(into, true);
  }

  /** Reads a brief string that should be a listpack, and gives what `countUsualRows` finds. */
  usualRows(into: Slice, rules: RowRules): number | undefined {
    if (this.takeDecoded(into)) return this.decoded?.rowCountUnder(rules) ?? countUsualRows(into, rules);
    const { length } = this.readString(into, true);
    this.decodedBytes += length;
    return countUsualRows(into, rules);
  }

  /** Passes a string. Only if it has up to `maxBytes` and is no integer, it is read as a brief one, and true returned. */
  skimString(maxBytes: number, into: Slice): boolean {
    const lead = this.byte();
    const isInteger = lead >= Lead.Int8 && lead <= Lead.Int32;
    const storedBytes = isInteger
      ? 1 << (lead - Lead.Int8)
      : lead === Lead.Lzf
        ? this.length()
        : this.lengthAfter(lead);
    const length = lead === Lead.Lzf ? this.length() : storedBytes;
    const isWanted = !isInteger && Math.max(length, storedBytes) <= maxBytes;
    if (!isWanted) this.skip(storedBytes);
    else if (lead === Lead.Lzf) this.expand(storedBytes, length, into, true);
    else this.raw(length, into);
    return isWanted;
  }

  text(): string {
    const bytes = this.string();
    if (bytes.length > constants.MAX_STRING_LENGTH) this.fail('a name is too long');
    return bytes.toString();
  }

  private integerAfter(lead: number): Int64 {
    if (lead < Lead.Length14) return lead;
    if (lead < Lead.Length32) return ((lead - Lead.Length14) << 8) | this.byte();
    if (lead > Lead.Length64) this.fail(`unknown length encoding ${lead}`);
    const at = this.advance(lead === Lead.Length32 ? 4 : 8);
    const { view } = this.region;
    const first = view.getUint32(at);
    if (lead === Lead.Length32) return first;
    return first < SAFE_HIGH_WORD ? first * 2 ** 32 + view.getUint32(at + 4) : narrow(view.getBigInt64(at));
  }

  private lengthAfter(lead: number): number {
    const length = this.integerAfter(lead);
    return typeof length === 'number' && length >= 0 ? length : this.fail('a length is out of range');
  }

  private integerString(lead: number, into: Slice): Slice {
    if (lead > Lead.Int32) this.fail(`unknown string encoding ${lead}`);
    const at = this.advance(1 << (lead - Lead.Int8));
    const { view } = this.region;
    const value =
      lead === Lead.Int32 ? view.getInt32(at, true) : lead === Lead.Int16 ? view.getInt16(at, true) : view.getInt8(at);
    const { region, start } = Slice.allocate(INT32_MAX_TEXT_LENGTH);
    return into.set(region, start, writeDecimal(value, region.bytes, start) - start);
  }

  private readString(into: Slice, isBrief: boolean): Slice {
    const lead = this.byte();
    if (lead < Lead.Length14) return this.raw(lead, into);
    if (lead < Lead.Int8) return this.raw(this.lengthAfter(lead), into);
    return lead === Lead.Lzf
      ? this.expand(this.length(), this.length(), into, isBrief)
      : this.integerString(lead, into);
  }

  private takeDecoded(into: Slice): boolean {
    const { decoded } = this;
    if (decoded === undefined || !decoded.seek(this.offset)) return false;
    this.advance(decoded.take(into));
    return true;
  }

  private expand(packedBytes: number, length: number, into: Slice, isBrief: boolean): Slice {
    const packed = this.raw(packedBytes, this.packed);
    if (length > Math.min(packedBytes * MAX_EXPANSION, MAX_STRING_BYTES)) this.fail('invalid compressed string');
    this.decodedBytes += length;
    if (isBrief && Math.max(length, packedBytes) <= BRIEF_STRING_BYTES) {
      if (decompressBriefly(packed, length)) return into.set(kernels().memory, BRIEF_STRING_AT, length);
    } else {
      const { region, start } = Slice.allocate(length);
      if (decompress(packed, into.set(region, start, length))) return into;
    }
    return this.fail('invalid compressed string');
  }

  /** Passes `length` bytes, and returns where they start. Read `region` after the call. */
  private advance(length: number): number {
    if (length > this.end - this.at) this.slide(length);
    const { at } = this;
    this.at = at + length;
    return at;
  }

  /** Moves to a window that starts with the next `length` bytes. */
  private slide(length: number): void {
    const { offset, leftBytes } = this;
    if (length > leftBytes) this.fail(`unexpected end: ${length} more bytes are needed, and ${leftBytes} are left`);
    if (length > MAX_STRING_BYTES) this.lack(`a string of ${length} bytes is over the limit of 2 GiB`);
    this.sum();
    const window = Region.allocate(Math.min(Math.max(length, WINDOW_BYTES), leftBytes));
    let filled = this.end - this.at;
    copyBytes(this.region, this.at, window, 0, filled);
    while (filled < length) {
      const readBytes = readSync(this.fd, window.bytes, filled, window.sizeBytes - filled, offset + filled);
      if (readBytes === 0) this.fail('unexpected end: the file has shrunk');
      filled += readBytes;
    }
    this.region = window;
    this.origin = offset;
    this.at = 0;
    this.end = filled;
  }

  private sum(): void {
    const length = this.offset - this.summedTo;
    if (length <= 0) return;
    if (this.sums) this.crc.update(new Slice().set(this.region, this.at - length, length));
    this.summedTo = this.offset;
  }
}
