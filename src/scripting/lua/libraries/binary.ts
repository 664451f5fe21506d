/** Numbers as bytes in a string, for `struct` and `cmsgpack`. */
import { truncateUnsigned } from '../number-text.ts';

const WORD_BYTES = 8;
/** Up to this size, an integer is exact in a double. */
const EXACT_BYTES = 6;
const scratch = new DataView(new ArrayBuffer(WORD_BYTES));

export enum Endian {
  Big,
  Little,
}

/** The first bytes of the scratch word, which is little-endian. */
function takeScratch(sizeBytes: number, endian: Endian): string {
  let bytes = '';
  for (let index = 0; index < sizeBytes; index++) {
    const byte = String.fromCharCode(index < WORD_BYTES ? scratch.getUint8(index) : 0);
    bytes = endian === Endian.Little ? bytes + byte : byte + bytes;
  }
  return bytes;
}

function fillScratch(data: string, at: number, sizeBytes: number, endian: Endian): void {
  for (let index = 0; index < WORD_BYTES; index++) {
    const offset = endian === Endian.Little ? index : sizeBytes - 1 - index;
    scratch.setUint8(index, index < sizeBytes ? data.charCodeAt(at + offset) : 0);
  }
}

export function encodeInteger(value: number, sizeBytes: number, endian: Endian): string {
  if (sizeBytes <= 4 && (value | 0) === value) scratch.setInt32(0, value, true);
  else scratch.setBigUint64(0, truncateUnsigned(value), true);
  return takeScratch(sizeBytes, endian);
}

/** `sizeBytes` is 4 or 8. NaN is given the sign that arithmetic gives it on x86. */
export function encodeFloat(value: number, sizeBytes: number, endian: Endian): string {
  if (sizeBytes === 4) scratch.setFloat32(0, value, true);
  else scratch.setFloat64(0, value, true);
  if (Number.isNaN(value)) scratch.setUint8(sizeBytes - 1, 0xff);
  return takeScratch(sizeBytes, endian);
}

export function decodeInteger(data: string, at: number, sizeBytes: number, endian: Endian, isSigned: boolean): number {
  if (sizeBytes === 1 && !isSigned) return data.charCodeAt(at);
  fillScratch(data, at, sizeBytes, endian);
  const bits = Math.min(sizeBytes, WORD_BYTES) * 8;
  if (sizeBytes > EXACT_BYTES) {
    const word = scratch.getBigUint64(0, true);
    return Number(isSigned ? BigInt.asIntN(bits, word) : word);
  }
  const value = scratch.getUint32(0, true) + scratch.getUint32(4, true) * 2 ** 32;
  return isSigned && value >= 2 ** (bits - 1) ? value - 2 ** bits : value;
}

export function decodeFloat(data: string, at: number, sizeBytes: number, endian: Endian): number {
  fillScratch(data, at, sizeBytes, endian);
  return sizeBytes === 4 ? scratch.getFloat32(0, true) : scratch.getFloat64(0, true);
}
