/**
 * The kernels, in AssemblyScript. `../kernels.ts` declares them for their callers.
 *
 * They are compiled twice. `ASC_FEATURE_SIMD` is true for WebAssembly, and false for the copy that is translated to
 * JavaScript, so each vector loop has a plain one beside it. That translation trusts the alignment of every load and
 * store: one that may be unaligned must say so.
 */
export {
  andBlocks,
  andNotBlocks,
  countSetBits,
  invertBlock,
  noteRepeatedBits,
  orBlocks,
  skipRepeats,
  xorBlocks,
} from './bitmaps';
export { measureBlobs, sumSquares } from './blobs';
export { advanceCrc64 } from './crc64';
export { printFixed, printLargeInteger, printShortest, readDouble } from './double';
export { packRanks, passRuns, raiseRanks, raiseToRuns, tallyRanks } from './hyperloglog';
export { mergeIntegers } from './intsets';
export { checkCanonicalJson } from './json';
export { countUsualRows } from './listpacks';
export { printLongDoubleSum } from './long-double';
export { compressLzf, expandLzf } from './lzf';
export { encodeEntries, encodeIntegers, encodeRows } from './replies';
export { measureBits, measureFloat32, measureInt8, multiplyRows } from './vectors';
export { absorbXxh3, finishXxh3, hashShortXxh3, hashShortXxh128, startXxh3 } from './xxh3';
