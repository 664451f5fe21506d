import type { Slice } from './slice.ts';

export const SLOT_COUNT = 16384;

const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;
/** CRC-16/XMODEM. */
const POLYNOMIAL = 0x1021;

const CRC_OF_BYTE = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ POLYNOMIAL : crc << 1;
  return crc;
});

export function crc16(bytes: Uint8Array, start: number, end: number): number {
  let crc = 0;
  for (let at = start; at < end; at++) crc = ((crc << 8) & 0xffff) ^ CRC_OF_BYTE[(crc >>> 8) ^ bytes[at]];
  return crc;
}

function find(bytes: Uint8Array, byte: number, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] !== byte) at++;
  return at;
}

/** The cluster slot of a key: that of its tag, which is the text in its first braces, or else of the whole key. */
export function slotOf({ region: { bytes }, start, end }: Slice): number {
  const tagStart = find(bytes, OPENING_BRACE, start, end) + 1;
  const tagEnd = find(bytes, CLOSING_BRACE, tagStart, end);
  const crc = tagEnd < end && tagEnd > tagStart ? crc16(bytes, tagStart, tagEnd) : crc16(bytes, start, end);
  return crc & (SLOT_COUNT - 1);
}
