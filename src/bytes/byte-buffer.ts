import { copyBytes, EMPTY_REGION, Region, writeText } from './region.ts';
import { Slice } from './slice.ts';

const MIN_CAPACITY_BYTES = 256;
/** A larger region is dropped by `clear`, so that one big job does not pin its memory. */
const KEPT_CAPACITY_BYTES = 1024 * 1024;

/** A growing run of bytes. Growth moves to a new Region and leaves slices of the old one intact. */
export class ByteBuffer {
  region = EMPTY_REGION;
  length = 0;

  /** Makes room for `sizeBytes` more bytes, doubling but not beyond `capacityHint` unless it must. */
  reserve(sizeBytes: number, capacityHint = Number.POSITIVE_INFINITY): void {
    const needed = this.length + sizeBytes;
    if (needed <= this.region.sizeBytes) return;
    const doubled = Math.max(this.region.sizeBytes * 2, MIN_CAPACITY_BYTES);
    const larger = Region.allocate(Math.max(needed, Math.min(doubled, capacityHint)));
    copyBytes(this.region, 0, larger, 0, this.length);
    this.region = larger;
  }

  /** Adds `sizeBytes` bytes for the caller to fill, and returns their offset. Read `region` after the call. */
  extend(sizeBytes: number): number {
    this.reserve(sizeBytes);
    const offset = this.length;
    this.length += sizeBytes;
    return offset;
  }

  appendRange(source: Region, start: number, length: number): void {
    const offset = this.extend(length);
    copyBytes(source, start, this.region, offset, length);
  }

  append(slice: Slice): void {
    this.appendRange(slice.region, slice.start, slice.length);
  }

  appendByte(byte: number): void {
    const offset = this.extend(1);
    this.region.bytes[offset] = byte;
  }

  appendText(latin1: string): void {
    const offset = this.extend(latin1.length);
    writeText(latin1, this.region, offset);
  }

  /** The content, valid until the buffer is next cleared. */
  toSlice(): Slice {
    return new Slice().set(this.region, 0, this.length);
  }

  clear(): void {
    this.length = 0;
    if (this.region.sizeBytes > KEPT_CAPACITY_BYTES) this.region = EMPTY_REGION;
  }
}
