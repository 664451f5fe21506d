/** Dense registers: six bits each, packed from the lowest bit up, so that three bytes hold four. */
import type { Slice } from '../../../bytes/slice.ts';
import { indexOf, type Offer, REGISTER_BITS, REGISTER_COUNT, REGISTER_MASK, rankOf } from './registers.ts';

export const DENSE_BYTES = (REGISTER_COUNT * REGISTER_BITS) / 8;
const GROUP_BYTES = 3;
const GROUP_REGISTERS = 4;

function readGroup(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
}

/** Returns whether the register rose. */
export function offerToDense({ region: { bytes }, start }: Slice, offer: Offer): boolean {
  const index = indexOf(offer);
  const at = start + Math.floor(index / GROUP_REGISTERS) * GROUP_BYTES;
  const shift = (index % GROUP_REGISTERS) * REGISTER_BITS;
  const group = readGroup(bytes, at);
  const rise = rankOf(offer) - ((group >>> shift) & REGISTER_MASK);
  if (rise <= 0) return false;
  bytes.writeUIntLE(group + (rise << shift), at, GROUP_BYTES);
  return true;
}

/** Raises each of `ranks` to its register. */
export function mergeDense({ region: { bytes }, start }: Slice, ranks: Uint8Array): void {
  for (let index = 0, at = start; index < REGISTER_COUNT; at += GROUP_BYTES) {
    let group = readGroup(bytes, at);
    for (const end = index + GROUP_REGISTERS; index < end; index++, group >>>= REGISTER_BITS) {
      // A maximum without a branch, which ranks would make unpredictable.
      const shortfall = ranks[index] - (group & REGISTER_MASK);
      ranks[index] -= shortfall & (shortfall >> 31);
    }
  }
}

export function writeDense({ region: { bytes }, start }: Slice, ranks: Uint8Array): void {
  for (let index = 0, at = start; index < REGISTER_COUNT; index += GROUP_REGISTERS, at += GROUP_BYTES) {
    let group = 0;
    for (let place = 0; place < GROUP_REGISTERS; place++) group |= ranks[index + place] << (place * REGISTER_BITS);
    bytes.writeUIntLE(group, at, GROUP_BYTES);
  }
}
