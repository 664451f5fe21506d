/**
 * Sparse registers: runs of equal ranks. Each field holds its number less one.
 *
 *     00 length: 6 bits                    up to 64 zeros
 *     01 length: 14 bits, high bits first  up to 16,384 zeros
 *     1  rank: 5 bits │ length: 2 bits     up to 4 registers of a rank up to 32
 *
 * The same registers have many spellings. To end with Redis's bytes, a change splits one run and then joins runs only
 * close by, as Redis does.
 */
import { copyBytes, moveBytes, type Region } from '../../../bytes/region.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';
import { indexOf, type Offer, type Ranks, REGISTER_COUNT, rankOf } from './registers.ts';

export const MAX_SPARSE_RANK = 32;
const RANKED = 0x80;
const LONG = 0x40;
const MAX_SHORT_ZEROS = 64;
const RANKED_LENGTH_BITS = 2;
const MAX_RANKED_LENGTH = 1 << RANKED_LENGTH_BITS;
const JOIN_STEPS = 5;
export const LONG_RUN_BYTES = 2;

/** Thrown when runs do not add up to the registers. */
export class CorruptRegisters {}

const rankIn = (code: number) => (code & RANKED ? ((code & ~RANKED) >>> RANKED_LENGTH_BITS) + 1 : 0);
const rankedLengthIn = (code: number) => (code & (MAX_RANKED_LENGTH - 1)) + 1;
const longLengthOf = (code: number, next: number) => (((code & ~LONG) << 8) | next) + 1;
const sizeOf = (code: number) => ((code & (RANKED | LONG)) === LONG ? LONG_RUN_BYTES : 1);

/** The length of each run of one byte, and 0 for the others. A look-up spares a branch that cannot be foreseen. */
const SHORT_LENGTHS = Uint8Array.from({ length: 256 }, (_, code) => {
  if (code & RANKED) return rankedLengthIn(code);
  return code < LONG ? code + 1 : 0;
});

function lengthAt(runs: Slice, at: number): number {
  const code = runs.at(at);
  if (SHORT_LENGTHS[code] > 0) return SHORT_LENGTHS[code];
  if (at + 1 === runs.length) throw new CorruptRegisters();
  return longLengthOf(code, runs.at(at + 1));
}

const rankedCodeFor = (rank: number, length: number) => RANKED | ((rank - 1) << RANKED_LENGTH_BITS) | (length - 1);

/** Writes the bytes of a run, which may be empty, and returns where they end. */
export function writeRun(bytes: Uint8Array, at: number, rank: number, length: number): number {
  if (length === 0) return at;
  if (rank > 0 || length <= MAX_SHORT_ZEROS) {
    bytes[at] = rank > 0 ? rankedCodeFor(rank, length) : length - 1;
    return at + 1;
  }
  bytes[at] = LONG | ((length - 1) >>> 8);
  bytes[at + 1] = length - 1;
  return at + LONG_RUN_BYTES;
}

/** Throws CorruptRegisters, and never visits a run that lies outside the registers. */
export function forEachRun(runs: Slice, visit: (rank: number, from: number, to: number) => void): void {
  let from = 0;
  for (let at = 0; at < runs.length; at += sizeOf(runs.at(at))) {
    const to = from + lengthAt(runs, at);
    if (to > REGISTER_COUNT) throw new CorruptRegisters();
    visit(rankIn(runs.at(at)), from, to);
    from = to;
  }
  if (from < REGISTER_COUNT) throw new CorruptRegisters();
}

/** Raises each of `ranks` to its register. Throws CorruptRegisters. */
export function mergeSparse(runs: Slice, ranks: Ranks): void {
  const { memory, run } = kernels();
  if (runs.length > LONG_RUN_BYTES * REGISTER_COUNT) throw new CorruptRegisters();
  runs.copyTo(memory, SCRATCH_AT);
  if (!run.raiseToRuns(ranks.byteOffset, REGISTER_COUNT, SCRATCH_AT, SCRATCH_AT + runs.length))
    throw new CorruptRegisters();
}

/** The runs in the notation of PFDEBUG DECODE. */
export function describeRuns(runs: Slice): string {
  const words: string[] = [];
  for (let at = 0; at < runs.length; at += sizeOf(runs.at(at))) {
    const code = runs.at(at);
    const length = lengthAt(runs, at);
    words.push(code & RANKED ? `v:${rankIn(code)},${length}` : `${code & LONG ? 'Z' : 'z'}:${length}`);
  }
  return words.join(' ');
}

/** The runs of the latest Split: one register between two others. */
const codes = new Uint8Array(1 + 2 * LONG_RUN_BYTES);

/** The bytes from `at` up to `end` give way to so many `codes`. It must be applied before the next is planned. */
export class Split {
  /** `previousAt` and `previousFrom` are the start and the first register of the run before. They outlast the change. */
  constructor(
    readonly previousAt: number,
    readonly previousFrom: number,
    readonly at: number,
    readonly end: number,
    readonly codeCount: number,
  ) {}

  get growth(): number {
    return this.codeCount - (this.end - this.at);
  }
}

type Place = Pick<Split, 'previousAt' | 'previousFrom'>;

const FIRST_RUN: Place = { previousAt: 0, previousFrom: 0 };
/** For fewer bytes, the copy to the kernel costs more than it saves. */
const MIN_KERNEL_BYTES = 48;
/** So many registers take a few dozen runs at most, unless the runs will soon be too many to stay sparse. */
const NEAR_REGISTERS = 256;
const RUNS_AT = SCRATCH_AT + 16;

/** Goes to a run that is shortly before that of a register. */
function approach(runs: Slice, index: number): Place {
  if (runs.length < MIN_KERNEL_BYTES) return FIRST_RUN;
  const { memory, run } = kernels();
  const length = Math.min(runs.length, CHUNK_BYTES);
  copyBytes(runs.region, runs.start, memory, RUNS_AT, length);
  const previousAt = run.passRuns(SCRATCH_AT, RUNS_AT, RUNS_AT + length, index) - RUNS_AT;
  return { previousAt, previousFrom: memory.words[SCRATCH_AT >> 2] };
}

/**
 * How to make room for an offer, or undefined if its register is already as high. The search goes on from the `latest`
 * split that was applied, if that is near, so that offers in the order of their registers take linear time.
 */
export function planSplit(runs: Slice, offer: Offer, latest: Split | undefined): Split | undefined {
  const index = indexOf(offer);
  const canResume = latest !== undefined && index >= latest.previousFrom + lengthAt(runs, latest.previousAt);
  let { previousAt, previousFrom } =
    canResume && index < latest.previousFrom + NEAR_REGISTERS ? latest : approach(runs, index);
  const { region, start, length } = runs;
  const { bytes } = region;
  for (let at = previousAt, from = previousFrom; at < length; ) {
    const code = bytes[start + at];
    const end = at + sizeOf(code);
    if (end > length) break;
    const to = from + (SHORT_LENGTHS[code] || longLengthOf(code, bytes[start + at + 1]));
    if (index < to) {
      const rank = rankIn(code);
      if (rank >= rankOf(offer)) return undefined;
      const offerEnd = writeRun(codes, writeRun(codes, 0, rank, index - from), rankOf(offer), 1);
      return new Split(previousAt, previousFrom, at, end, writeRun(codes, offerEnd, rank, to - index - 1));
    }
    previousAt = at;
    previousFrom = from;
    at = end;
    from = to;
  }
  throw new CorruptRegisters();
}

/** `runs` has `oldLength` bytes of runs, and room for those that the split adds. Returns their new length. */
export function applySplit(runs: Slice, oldLength: number, { previousAt, at, end, codeCount, growth }: Split): number {
  const { region, start } = runs;
  const { bytes } = region;
  moveBytes(region, start + end, start + at + codeCount, oldLength - end);
  for (let index = 0; index < codeCount; index++) bytes[start + at + index] = codes[index];
  return joinRuns(region, start + previousAt, start + oldLength + growth) - start;
}

/** Returns where the runs end then. */
function joinRuns(region: Region, from: number, oldEnd: number): number {
  const { bytes } = region;
  let end = oldEnd;
  for (let step = 0, at = from; step < JOIN_STEPS && at + 1 < end; step++) {
    const rank = rankIn(bytes[at]);
    const joinedLength = rankedLengthIn(bytes[at]) + rankedLengthIn(bytes[at + 1]);
    if (rank > 0 && rank === rankIn(bytes[at + 1]) && joinedLength <= MAX_RANKED_LENGTH) {
      moveBytes(region, at + 1, at, --end - at);
      bytes[at] = rankedCodeFor(rank, joinedLength);
    } else {
      at += sizeOf(bytes[at]);
    }
  }
  return end;
}
