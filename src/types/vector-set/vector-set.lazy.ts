export { add, remove, setAttributes } from './commands/changes.ts';
export {
  replyWithAttributes,
  replyWithDimensions,
  replyWithInfo,
  replyWithLinks,
  replyWithMembership,
  replyWithRandom,
  replyWithRange,
  replyWithSize,
  replyWithVector,
} from './commands/reading.ts';
export { createSimilarityHandler } from './commands/similarity.ts';
export { digestSet } from './digest.ts';
export { loadSet, saveSet } from './stored-form.ts';
export { unparkSet } from './vector-set.ts';
