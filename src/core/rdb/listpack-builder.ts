import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import { type Element, storedBytes, toStored } from '../structures/listpack.ts';
import {
  COUNT_OFFSET,
  END_MARK,
  HEADER_BYTES,
  TOTAL_BYTES_OFFSET,
  UNKNOWN_COUNT,
  writeInteger,
  writeString,
} from '../structures/listpack-format.ts';

/** Makes one listpack outside the arena, with each element in its regular form. */
export class ListpackBuilder {
  count = 0;
  private readonly out = new ByteBuffer();

  constructor() {
    this.clear();
  }

  get sizeBytes(): number {
    return this.out.length;
  }

  /** Begins another in the place of the last. */
  clear(): void {
    this.count = 0;
    this.out.clear();
    this.out.extend(HEADER_BYTES);
  }

  append(element: Element): void {
    const stored = toStored(element);
    const at = this.out.extend(storedBytes(stored));
    if (typeof stored === 'object') writeString(this.out.region, at, stored);
    else writeInteger(this.out.region, at, stored);
    this.count++;
  }

  finish(): Slice {
    const { out } = this;
    out.appendByte(END_MARK);
    out.region.view.setUint32(TOTAL_BYTES_OFFSET, out.length, true);
    out.region.view.setUint16(COUNT_OFFSET, Math.min(this.count, UNKNOWN_COUNT), true);
    return out.toSlice();
  }
}
