/**
 * Bitwise operations over many byte strings, the shorter ones padded with zeros.
 *
 * The work goes a chunk at a time through the kernels' scratch memory. That keeps each operation to one plain loop,
 * whatever the lengths and alignments of its sources, and the extra memory constant.
 */
import { kernels, SCRATCH_AT } from '../kernels/kernels.ts';
import { copyBytes } from './region.ts';
import type { Slice } from './slice.ts';

/** Leaves at RESULT what it makes of `length` bytes of the sources, from `at` on. */
export type BitOperation = (sources: readonly Slice[], at: number, length: number) => void;

/** Two chunks do not fit the first-level cache anyway, so these are larger than usual, and take fewer calls. */
const CHUNK_BYTES = 32 * 1024;
const RESULT = SCRATCH_AT;
const OPERAND = RESULT + CHUNK_BYTES;
const REPEATED = OPERAND + CHUNK_BYTES;

function load(to: number, source: Slice, at: number, length: number): void {
  const { memory } = kernels();
  const presentBytes = Math.max(Math.min(source.length - at, length), 0);
  copyBytes(source.region, source.start + at, memory, to, presentBytes);
  if (presentBytes < length) memory.bytes.fill(0, to + presentBytes, to + length);
}

function folding(merge: (length: number) => void): BitOperation {
  return (sources, at, length) => {
    load(RESULT, sources[0], at, length);
    for (let index = 1; index < sources.length; index++) {
      load(OPERAND, sources[index], at, length);
      merge(length);
    }
  };
}

const and = folding((length) => kernels().run.andBlocks(RESULT, OPERAND, length));
const or = folding((length) => kernels().run.orBlocks(RESULT, OPERAND, length));
const xor = folding((length) => kernels().run.xorBlocks(RESULT, OPERAND, length));

const orNotingRepeats = folding((length) => {
  const { run } = kernels();
  run.noteRepeatedBits(REPEATED, RESULT, OPERAND, length);
  run.orBlocks(RESULT, OPERAND, length);
});

const not: BitOperation = (sources, at, length) => {
  load(RESULT, sources[0], at, length);
  kernels().run.invertBlock(RESULT, length);
};

const one: BitOperation = (sources, at, length) => {
  const { memory, run } = kernels();
  memory.bytes.fill(0, REPEATED, REPEATED + length);
  orNotingRepeats(sources, at, length);
  run.andNotBlocks(RESULT, REPEATED, length);
};

/** Keeps the bits where the first source has `inFirst`, and the union of the others has `inOthers`. */
function firstAgainstOthers(inFirst: 0 | 1, inOthers: 0 | 1): BitOperation {
  return (sources, at, length) => {
    const { run } = kernels();
    or(sources.slice(1), at, length);
    if (inOthers === 0) run.invertBlock(RESULT, length);
    load(OPERAND, sources[0], at, length);
    if (inFirst === 0) run.andNotBlocks(RESULT, OPERAND, length);
    else run.andBlocks(RESULT, OPERAND, length);
  };
}

export const BIT_OPERATIONS: ReadonlyMap<string, BitOperation> = new Map(
  Object.entries({
    and,
    or,
    xor,
    not,
    one,
    diff: firstAgainstOthers(1, 0),
    diff1: firstAgainstOthers(0, 1),
    andor: firstAgainstOthers(1, 1),
  }),
);

/** Fills `target` with the outcome. */
export function combineBits(operation: BitOperation, sources: readonly Slice[], target: Slice): void {
  for (let at = 0; at < target.length; at += CHUNK_BYTES) {
    const length = Math.min(target.length - at, CHUNK_BYTES);
    operation(sources, at, length);
    copyBytes(kernels().memory, RESULT, target.region, target.start + at, length);
  }
}
