import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Slice } from '../../bytes/slice.ts';
import { type Int64, parseInt64, WORD_RANGE, writeInt64 } from '../../numbers/int64.ts';
import { Crc64 } from './crc64.ts';
import { CHECKSUM_BYTES, DOUBLE_BYTES, Lead, Opcode, TIME_BYTES } from './format.ts';
import { compress } from './lzf.ts';

/** The length of "-2147483648". */
const INT32_MAX_TEXT_LENGTH = 11;
const MAX_UNCOMPRESSED_BYTES = 20;
/** Compression must save at least what its own header may take. */
const MIN_SAVED_BYTES = 4;

/** Where each string is compressed, before it is known whether that is shorter. */
const scratch = new ByteBuffer();
const packed = new Slice();

export interface WriterSettings {
  /** `rdbcompression` */
  readonly compresses: boolean;
  /** `rdbchecksum` */
  readonly hasChecksum: boolean;
  /** For output that must fit in one buffer. Writing much more than this throws Overflow. */
  readonly maxBytes?: number;
}

export class Overflow extends Error {}

/** Where a type writes a value, in the terms of the RDB format. */
export interface RdbOutput {
  byte(byte: number): void;
  raw(bytes: Slice): void;
  /** Any 64-bit integer, in eight bytes. */
  time(unixMs: Int64): void;
  double(value: number): void;
  /** Any 64-bit integer. A negative one is written as its two's complement. */
  length(value: Int64): void;
  string(bytes: Slice): void;
}

/**
 * Encodes the parts of an RDB file into a buffer. It needs no arena, and no part depends on those before it, so pieces
 * from several writers can be joined with `raw`. A key is `expiry`, `idle` and `frequency` as needed, `byte(type)`,
 * `string(key)`, and then what its type writes.
 */
export class RdbWriter implements RdbOutput {
  private readonly crc = new Crc64();
  private readonly maxBytes: number;

  /** `out` must be empty. */
  constructor(
    readonly settings: WriterSettings,
    private readonly out = new ByteBuffer(),
  ) {
    this.maxBytes = settings.maxBytes ?? Number.POSITIVE_INFINITY;
  }

  /** How much `take` would return. */
  get pendingBytes(): number {
    return this.out.length;
  }

  /** All that was written since the last call, valid until the next write. */
  take(): Slice {
    const bytes = this.out.toSlice();
    if (this.settings.hasChecksum) this.crc.update(bytes);
    this.out.clear();
    return bytes;
  }

  /** All that was written, followed by the checksum of it and of all that was taken before. */
  takeWithChecksum(): Slice {
    const { out, crc } = this;
    out.reserve(CHECKSUM_BYTES, 0);
    if (this.settings.hasChecksum) crc.update(out.toSlice());
    out.append(crc.toBytes());
    return out.toSlice();
  }

  beginFile(version: number): void {
    this.out.appendText(`REDIS${String(version).padStart(4, '0')}`);
  }

  /** Returns the rest of the file, in place of a last `take`. */
  endFile(): Slice {
    this.byte(Opcode.End);
    return this.takeWithChecksum();
  }

  aux(name: string, value: string | number): void {
    this.byte(Opcode.Aux);
    this.text(name);
    this.text(String(value));
  }

  functionLibrary(code: Slice): void {
    this.byte(Opcode.Function);
    this.string(code);
  }

  /** A database may be selected any number of times. */
  selectDb(index: number): void {
    this.byte(Opcode.SelectDb);
    this.length(index);
  }

  /** A hint with which Redis sizes the tables of the selected database. */
  resizeDb(keyCount: number, expiringCount: number): void {
    this.byte(Opcode.ResizeDb);
    this.length(keyCount);
    this.length(expiringCount);
  }

  expiry(unixMs: Int64): void {
    this.byte(Opcode.ExpiryMs);
    this.time(unixMs);
  }

  idle(seconds: number): void {
    this.byte(Opcode.Idle);
    this.length(seconds);
  }

  frequency(counter: number): void {
    this.byte(Opcode.Frequency);
    this.byte(counter);
  }

  double(value: number): void {
    const at = this.out.extend(DOUBLE_BYTES);
    this.out.region.view.setFloat64(at, value, true);
  }

  byte(byte: number): void {
    this.out.appendByte(byte);
  }

  raw(bytes: Slice): void {
    if (this.out.length + bytes.length > this.maxBytes) throw new Overflow();
    this.out.append(bytes);
  }

  time(unixMs: Int64): void {
    const at = this.out.extend(TIME_BYTES);
    writeInt64(this.out.region.view, at, unixMs);
  }

  length(value: Int64): void {
    const { out } = this;
    if (typeof value === 'bigint') {
      const at = this.lead(Lead.Length64, 8);
      out.region.view.setBigUint64(at, value);
    } else if (value < 0 || value >= WORD_RANGE) {
      const at = this.lead(Lead.Length64, 8);
      out.region.view.setInt32(at, Math.floor(value / WORD_RANGE));
      out.region.view.setInt32(at + 4, value);
    } else if (value < Lead.Length14) {
      out.appendByte(value);
    } else if (value < Lead.Length14 << 8) {
      const at = this.lead(Lead.Length14 | (value >> 8), 1);
      out.region.bytes[at] = value;
    } else {
      const at = this.lead(Lead.Length32, 4);
      out.region.view.setUint32(at, value);
    }
  }

  text(latin1: string): void {
    this.string(Slice.of(latin1));
  }

  string(bytes: Slice): void {
    const { length } = bytes;
    if (length <= INT32_MAX_TEXT_LENGTH) {
      if (this.writeAsInteger(bytes)) return;
    } else if (length > MAX_UNCOMPRESSED_BYTES && this.settings.compresses && this.writeCompressed(bytes)) {
      return;
    }
    if (length < Lead.Length14 && this.out.length < this.maxBytes) {
      const at = this.lead(length, length);
      bytes.copyTo(this.out.region, at);
    } else {
      this.length(length);
      this.raw(bytes);
    }
  }

  /** Begins a string of `length` bytes, whose LZF follows. */
  compressedHeader(packedBytes: number, length: number): void {
    this.byte(Lead.Lzf);
    this.length(packedBytes);
    this.length(length);
  }

  /** Returns the offset of `sizeBytes` for the caller to fill. */
  private lead(lead: Lead, sizeBytes: number): number {
    const at = this.out.extend(1 + sizeBytes);
    this.out.region.bytes[at] = lead;
    return at + 1;
  }

  private writeAsInteger(text: Slice): boolean {
    const value = parseInt64(text);
    if (typeof value !== 'number' || value !== (value | 0)) return false;
    const lead = value === (value << 24) >> 24 ? Lead.Int8 : value === (value << 16) >> 16 ? Lead.Int16 : Lead.Int32;
    const sizeBytes = 1 << (lead - Lead.Int8);
    const at = this.lead(lead, sizeBytes);
    for (let index = 0; index < sizeBytes; index++) this.out.region.bytes[at + index] = value >> (8 * index);
    return true;
  }

  private writeCompressed(bytes: Slice): boolean {
    scratch.reserve(bytes.length);
    packed.set(scratch.region, 0, bytes.length - MIN_SAVED_BYTES);
    scratch.clear();
    packed.length = compress(bytes, packed);
    const isSmaller = packed.length > 0;
    if (isSmaller) {
      this.compressedHeader(packed.length, bytes.length);
      this.raw(packed);
    }
    packed.set(scratch.region, 0, 0);
    return isSmaller;
  }
}
