export {
  bloomAdd,
  bloomAddMany,
  bloomCount,
  bloomDebug,
  bloomExists,
  bloomExistsMany,
  bloomInfo,
  bloomInsert,
  bloomLoadChunk,
  bloomReserve,
  bloomScanDump,
} from '../bloom/commands.ts';
export { loadBloom, saveBloom } from '../bloom/stored-form.ts';
export {
  countMinIncrement,
  countMinInfo,
  countMinMerge,
  countMinOfErrors,
  countMinOfSize,
  countMinQuery,
} from '../count-min/commands.ts';
export { loadCountMin, saveCountMin } from '../count-min/count-min.ts';
export {
  cuckooAdd,
  cuckooCompact,
  cuckooCount,
  cuckooDebug,
  cuckooDelete,
  cuckooExists,
  cuckooExistsMany,
  cuckooInfo,
  cuckooInsert,
  cuckooLoadChunk,
  cuckooReserve,
  cuckooScanDump,
} from '../cuckoo/commands.ts';
export { loadCuckoo, saveCuckoo } from '../cuckoo/stored-form.ts';
export {
  tDigestAdd,
  tDigestByRank,
  tDigestCdf,
  tDigestCreate,
  tDigestExtreme,
  tDigestInfo,
  tDigestMerge,
  tDigestQuantile,
  tDigestRank,
  tDigestReset,
  tDigestTrimmedMean,
} from '../t-digest/commands.ts';
export { digestTDigest, loadTDigest, saveTDigest } from '../t-digest/stored-form.ts';
export { topKAdd, topKCount, topKIncrement, topKInfo, topKList, topKQuery, topKReserve } from '../top-k/commands.ts';
export { digestTopK, loadTopK, saveTopK } from '../top-k/stored-form.ts';
export { digestSketch, isLongSketch } from './sketch.ts';
