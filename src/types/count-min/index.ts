import type { Args } from '../../core/command/args.ts';
import { countedKeys, findKeysBySpecs, keyAt } from '../../core/command/key-specs.ts';
import { READING, sketchFamily, sketchType, WRITING } from '../probabilistic/definition.ts';
import {
  countMinIncrement,
  countMinInfo,
  countMinMerge,
  countMinOfErrors,
  countMinOfSize,
  countMinQuery,
  loadCountMin,
  saveCountMin,
} from '../probabilistic/probabilistic.lazy.ts';
import { COUNT_MIN_TYPE_NAME, CountMinValue } from './count-min-value.ts';

const MERGED_KEYS = [keyAt(1, 'RW'), countedKeys(2, 'RO')];

/** RedisBloom declares only the target, but ACLs and a cluster must see the sources too. */
const findMergedKeys = (args: Args) => findKeysBySpecs(MERGED_KEYS, args) ?? findKeysBySpecs(WRITING.keys, args);

const family = sketchFamily('cms', 'Count-min sketches', 'cms', [
  {
    name: 'cms.initbydim',
    arity: 4,
    ...WRITING,
    isInFast: true,
    syntax: 'key width depth',
    summary: 'Creates a count-min sketch of a given size.',
    run: countMinOfSize,
  },
  {
    name: 'cms.initbyprob',
    arity: 4,
    ...WRITING,
    isInFast: true,
    syntax: 'key error probability',
    summary: 'Creates a count-min sketch for a given accuracy.',
    run: countMinOfErrors,
  },
  {
    name: 'cms.incrby',
    arity: -4,
    ...WRITING,
    syntax: 'key item increment [item increment ...]',
    summary: 'Raises the counts of items, and gives their estimates.',
    run: countMinIncrement,
  },
  {
    name: 'cms.query',
    arity: -3,
    ...READING,
    syntax: 'key item [item ...]',
    summary: 'Estimates the counts of items. No estimate is too low.',
    run: countMinQuery,
  },
  {
    name: 'cms.merge',
    arity: -4,
    ...WRITING,
    findKeys: findMergedKeys,
    syntax: 'destination numkeys source [source ...] [WEIGHTS weight [weight ...]]',
    summary: 'Sets a count-min sketch to the weighted sum of others.',
    run: countMinMerge,
  },
  {
    name: 'cms.info',
    arity: 2,
    ...READING,
    isInFast: true,
    syntax: 'key',
    summary: 'Gives the size and the total count of a count-min sketch.',
    run: countMinInfo,
  },
]);

export const countMinType = sketchType(COUNT_MIN_TYPE_NAME, CountMinValue, {
  save: saveCountMin,
  load: loadCountMin,
  attach: ({ commands }) => commands.add(family),
});
