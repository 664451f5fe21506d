/** Integers from 0 to 2^31 - 1 in groups of seven bits, the lowest first. The top bit of a byte says that more follow. */
import type { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { EMPTY_REGION } from '../../bytes/region.ts';

export const MORE = 0x80;
export const GROUP_BITS = 7;
export const MAX_VARINT_BYTES = 5;

/** Returns the offset after it. */
export function writeVarint(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest >= MORE; rest >>>= GROUP_BITS) bytes[at++] = rest | MORE;
  bytes[at] = rest;
  return at + 1;
}

export function appendVarint(buffer: ByteBuffer, value: number): void {
  buffer.reserve(MAX_VARINT_BYTES);
  buffer.length = writeVarint(buffer.region.bytes, buffer.length, value);
}

export class VarintReader {
  bytes = EMPTY_REGION.bytes;
  at = 0;

  open(bytes: Buffer, at: number): this {
    if (this.bytes !== bytes) this.bytes = bytes;
    this.at = at;
    return this;
  }

  read(): number {
    const { bytes } = this;
    let byte = bytes[this.at++];
    if (byte < MORE) return byte;
    let value = byte - MORE;
    for (let shift = GROUP_BITS; byte >= MORE; shift += GROUP_BITS) {
      byte = bytes[this.at++];
      value |= (byte & ~MORE) << shift;
    }
    return value;
  }
}
