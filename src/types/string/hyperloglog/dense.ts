/** Dense registers: six bits each, packed from the lowest bit up, so that three bytes hold four. */
import { copyBytes } from '../../../bytes/region.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';
import { indexOf, type Offer, type Ranks, REGISTER_BITS, REGISTER_COUNT, REGISTER_MASK, rankOf } from './registers.ts';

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
  const raised = group + (rise << shift);
  for (let index = 0; index < GROUP_BYTES; index++) bytes[at + index] = raised >> (8 * index);
  return true;
}

/** Raises each of `ranks` to its register. */
export function mergeDense(registers: Slice, ranks: Ranks): void {
  const { memory, run } = kernels();
  registers.copyTo(memory, SCRATCH_AT);
  run.raiseRanks(ranks.byteOffset, SCRATCH_AT, REGISTER_COUNT);
}

export function writeDense({ region, start }: Slice, ranks: Ranks): void {
  const { memory, run } = kernels();
  run.packRanks(SCRATCH_AT, ranks.byteOffset, REGISTER_COUNT);
  copyBytes(memory, SCRATCH_AT, region, start, DENSE_BYTES);
}
