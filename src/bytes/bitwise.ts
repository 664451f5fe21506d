/**
 * Bitwise operations over many byte strings, the shorter ones padded with zeros.
 *
 * The work goes a chunk at a time through aligned scratch words, which stay in the cache. That keeps each operation to
 * one plain loop, whatever the lengths and alignments of its sources, and the extra memory constant.
 */
import { copyBytes, Region } from './region.ts';
import type { Slice } from './slice.ts';

/** Leaves in `result` the first `count` words of what it makes of the sources. */
export type BitOperation = (sources: readonly Slice[], at: number, count: number) => void;

const CHUNK_BYTES = 8 * 1024;
const result = Region.allocate(CHUNK_BYTES);
const operand = Region.allocate(CHUNK_BYTES);
const RESULT = result.words;
const OPERAND = operand.words;
const REPEATED = new Int32Array(RESULT.length);

function load(target: Region, source: Slice, at: number, count: number): void {
  const length = Math.max(Math.min(source.length - at, count * 4), 0);
  copyBytes(source.region, source.start + at, target, 0, length);
  if (length < count * 4) target.bytes.fill(0, length, count * 4);
}

function folding(merge: (count: number) => void): BitOperation {
  return (sources, at, count) => {
    load(result, sources[0], at, count);
    for (let index = 1; index < sources.length; index++) {
      load(operand, sources[index], at, count);
      merge(count);
    }
  };
}

const and = folding((count) => {
  for (let word = 0; word < count; word++) RESULT[word] &= OPERAND[word];
});

const or = folding((count) => {
  for (let word = 0; word < count; word++) RESULT[word] |= OPERAND[word];
});

const xor = folding((count) => {
  for (let word = 0; word < count; word++) RESULT[word] ^= OPERAND[word];
});

const orNotingRepeats = folding((count) => {
  for (let word = 0; word < count; word++) {
    REPEATED[word] |= RESULT[word] & OPERAND[word];
    RESULT[word] |= OPERAND[word];
  }
});

const not: BitOperation = (sources, at, count) => {
  load(result, sources[0], at, count);
  for (let word = 0; word < count; word++) RESULT[word] = ~RESULT[word];
};

const one: BitOperation = (sources, at, count) => {
  REPEATED.fill(0, 0, count);
  orNotingRepeats(sources, at, count);
  for (let word = 0; word < count; word++) RESULT[word] &= ~REPEATED[word];
};

/** Keeps the bits where the first source has `inFirst`, and the union of the others has `inOthers`. */
function firstAgainstOthers(inFirst: 0 | 1, inOthers: 0 | 1): BitOperation {
  return (sources, at, count) => {
    or(sources.slice(1), at, count);
    load(operand, sources[0], at, count);
    for (let word = 0; word < count; word++) {
      RESULT[word] = (OPERAND[word] ^ (inFirst - 1)) & (RESULT[word] ^ (inOthers - 1));
    }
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
    operation(sources, at, Math.ceil(length / 4));
    copyBytes(result, 0, target.region, target.start + at, length);
  }
}
