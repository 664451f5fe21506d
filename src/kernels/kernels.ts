/**
 * The loops that JavaScript is slow at: V8 does not vectorise it, and it has no cheap 64-bit integers. They are written
 * in AssemblyScript, in `assembly/`, and the build embeds them as WebAssembly with 128-bit vector instructions.
 *
 * A kernel sees only the module's own memory. Its caller copies the input to the scratch part of that, a chunk at a
 * time, and names it by offset. Scratch is anyone's: nothing may be left there across a call to other code.
 */
import { runInThisContext } from 'node:vm';
import { Region } from '../bytes/region.ts';
import { PLAIN_SCRIPT, WEB_ASSEMBLY_BASE64 } from './compiled.js';

/**
 * The kernels' own tables take the first 64 KiB. Large values start just after a multiple of 1 KiB. The further 512 bytes
 * put this area and those after it far from one, which keeps copies out of the slow case that `bytes/region.ts` describes.
 */
export const SCRATCH_AT = 64 * 1024 + 512;
export const SCRATCH_BYTES = 1024 * 1024;
/** Room for the text of one number, which other kernels leave alone. */
export const NUMBER_TEXT_AT = SCRATCH_AT + SCRATCH_BYTES + 1024;
/** Room for one string of a dump, and 1 KiB after it, which other kernels leave alone too. */
export const BRIEF_STRING_AT = NUMBER_TEXT_AT + 1024;
export const BRIEF_STRING_BYTES = 32 * 1024;
/** Room for the ranks of two HyperLogLogs, with 16 bytes after each, which other kernels leave alone too. */
export const RANKS_AT = BRIEF_STRING_AT + BRIEF_STRING_BYTES + 1024;
/** Small enough to stay in the first-level cache from the copy until the kernel has read it. */
export const CHUNK_BYTES = 16 * 1024;

/** An offset in the memory. A multiple of 16, unless it is that of text. */
type At = number;

/**
 * Writes the distances from the query to `count` vectors, as words that sort as the floats do. `assembly/vectors.ts`
 * gives the layout of a vector, which need only start at a multiple of 8.
 */
export type DistanceKernel = (keys: At, query: At, rows: At, count: number, stride: number, dimensions: number) => void;

interface Exports {
  readonly memory: { readonly buffer: ArrayBuffer };

  countSetBits(at: At, length: number): number;
  andBlocks(target: At, source: At, length: number): void;
  orBlocks(target: At, source: At, length: number): void;
  xorBlocks(target: At, source: At, length: number): void;
  /** Clears in `target` the bits of `source`. */
  andNotBlocks(target: At, source: At, length: number): void;
  invertBlock(target: At, length: number): void;
  /** Sets in `target` the bits that both others have. */
  noteRepeatedBits(target: At, a: At, b: At, length: number): void;
  /** The first byte that is not this signed one, or `end`. */
  skipRepeats(at: At, end: At, byte: number): At;

  /** Raises each rank to its HyperLogLog register. In these three, `count` is a multiple of 4. */
  raiseRanks(ranks: At, registers: At, count: number): void;
  packRanks(registers: At, ranks: At, count: number): void;
  /** Writes 64 words: how many times each rank occurs. */
  tallyRanks(histogram: At, ranks: At, count: number): void;
  /**
   * Goes from the first sparse run to one that is shortly before that of a register, and returns where that one starts.
   * It leaves that run's first register in the word at `result`.
   */
  passRuns(result: At, at: At, end: At, index: number): At;
  /** Raises ranks to sparse runs, and returns whether those make just `count`. If not, it may pass the end by 3 bytes. */
  raiseToRuns(ranks: At, count: number, at: At, end: At): boolean;

  /**
   * Merges two ascending runs of little-endian integers into one of 8-byte integers, and returns its end. The bits of
   * `kept`, from the lowest, keep what only the first has, what both have, and what only the second has.
   */
  mergeIntegers(to: At, a: At, aEnd: At, aWidthBytes: number, b: At, bEnd: At, bWidthBytes: number, kept: number): At;

  /** `state` holds the eight bytes of the checksum so far. It spoils the input, 1 KiB before it and 16 bytes after. */
  advanceCrc64(state: At, at: At, length: number): void;

  /** Returns the end of the output, which is at most 1/32 longer than the input. `table` is 16 KiB to work in. */
  compressLzf(table: At, at: At, end: At, to: At): At;
  /**
   * Expands whole runs and references from `at` on, up to one that is damaged or cut off by `end`, or until `to` has
   * reached `limit`, which it may pass by 1 KiB. References reach back to `start`. Returns the end of the output, and
   * leaves in the word at `state` how far it has read.
   */
  expandLzf(state: At, at: At, end: At, start: At, to: At, limit: At): At;
  /**
   * The rows of a listpack that is sound and regular, or -1 if it is not or that is hard to tell. With a `width` above
   * 0, no two rows start alike; with `hasScores`, they are in the order of a sorted set.
   */
  countUsualRows(at: At, length: number, width: number, hasScores: boolean): number;
  /**
   * Writes up to `count` rows of a listpack as RESP, going from one offset toward `limit`, which may be the lower. It stops
   * at a row that is cut off or unusual, and returns how many it did. It writes two words: the end of the output, which
   * is under ten times the input, and the offset that it has reached.
   */
  encodeRows(
    result: At,
    to: At,
    from: At,
    limit: At,
    count: number,
    width: number,
    columns: number,
    protocol: number,
  ): number;
  /**
   * Writes up to `count` entries as RESP, and returns how many it did. It stops at a longer key, and at a score that is
   * infinite or negative zero. It leaves the end of the output in the word at `result`.
   */
  encodeEntries(
    result: At,
    to: At,
    at: At,
    strideBytes: number,
    maxKeyBytes: number,
    scores: At,
    count: number,
    columns: number,
    protocol: number,
  ): number;
  /** Writes little-endian integers as bulk strings, and returns the end of those. */
  encodeIntegers(to: At, at: At, end: At, widthBytes: number): At;

  /**
   * Whether the text is surely canonical JSON, if it is UTF-8. Writes words: its depth, 0 if it is surely ASCII, the
   * number of its own members, and the offset after each of them. It changes the byte after the text.
   */
  checkCanonicalJson(result: At, at: At, length: number): boolean;

  /** For up to 240 bytes. Writes eight. */
  hashShortXxh3(result: At, at: At, length: number): void;
  /** For 8 to 240 bytes. The low half comes first. */
  hashShortXxh128(result: At, at: At, length: number): void;
  startXxh3(): void;
  /** Takes stripes of 64 bytes, in multiples of 16 except for the last time. */
  absorbXxh3(at: At, stripeCount: number): void;
  finishXxh3(result: At, lastStripe: At, totalLength: number): void;

  /** As Redis prints a score above zero. Like the three that follow, this returns the offset after its text. */
  printShortest(at: At, value: number): At;
  /** For a whole number from 2^53 to 2^63. */
  printLargeInteger(at: At, value: number): At;
  /** As C's `%.*f`, from 0 to below 2^64, with 1 to 19 decimals. `trims` drops the fraction's last zeros. */
  printFixed(at: At, value: number, decimals: number, trims: boolean): At;
  /** Returns 0 unless both texts are decimals of ordinary size, and so is their sum. */
  printLongDoubleSum(at: At, a: At, aLength: number, b: At, bLength: number): At;
  /** NaN unless the text is a decimal of ordinary size: up to 38 digits, scaled by up to 27 places. */
  readDouble(at: At, length: number): number;

  readonly measureFloat32: DistanceKernel;
  readonly measureInt8: DistanceKernel;
  readonly measureBits: DistanceKernel;
  /** Like those, for the vectors of a search index. `assembly/blobs.ts` gives their layout, and the last two numbers. */
  measureBlobs(...args: [...Parameters<DistanceKernel>, type: number, metric: number]): void;
  sumSquares(vector: At, dimensions: number, type: number): number;
  /** Writes the sum of the products of `input` with each of `count` rows. All are floats, at multiples of 4. */
  multiplyRows(results: At, input: At, rows: At, count: number, dimensions: number): void;
}

export interface Kernels {
  readonly memory: Region;
  readonly run: Exports;
}

export type KernelForm = 'vectorised' | 'plain';

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

let instance: Kernels | undefined;

/** Makes this thread use a new instance of that form. Throws if it cannot run here. */
export function instantiateKernels(form: KernelForm): Kernels {
  const run: Exports =
    form === 'plain'
      ? runInThisContext(PLAIN_SCRIPT)
      : new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WEB_ASSEMBLY_BASE64, 'base64'))).exports;
  instance = { memory: new Region(run.memory.buffer), run };
  return instance;
}

function instantiateBest(): Kernels {
  try {
    return instantiateKernels('vectorised');
  } catch {
    // `--jitless` has no WebAssembly, an old CPU no vector instructions, and `ulimit -v` may refuse the address space.
    return instantiateKernels('plain');
  }
}

/** This thread's instance, made on first use. */
export function kernels(): Kernels {
  return instance ?? instantiateBest();
}
