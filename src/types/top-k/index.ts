import { READING, sketchFamily, sketchType, WRITING } from '../probabilistic/definition.ts';
import {
  digestTopK,
  loadTopK,
  saveTopK,
  topKAdd,
  topKCount,
  topKIncrement,
  topKInfo,
  topKList,
  topKQuery,
  topKReserve,
} from '../probabilistic/probabilistic.lazy.ts';
import { TOP_K_TYPE_NAME, TopKValue } from './top-k-value.ts';

const family = sketchFamily('topk', 'Top-k', 'topk', [
  {
    name: 'topk.reserve',
    arity: -3,
    ...WRITING,
    isInFast: true,
    syntax: 'key topk [width depth decay]',
    summary: 'Creates an empty top-k.',
    run: topKReserve,
  },
  {
    name: 'topk.add',
    arity: -3,
    ...WRITING,
    syntax: 'key item [item ...]',
    summary: 'Counts items, and gives those that they push out of the top.',
    run: topKAdd,
  },
  {
    name: 'topk.incrby',
    arity: -4,
    ...WRITING,
    syntax: 'key item increment [item increment ...]',
    summary: 'Counts items many times each, and gives those that they push out of the top.',
    run: topKIncrement,
  },
  {
    name: 'topk.query',
    arity: -3,
    ...READING,
    syntax: 'key item [item ...]',
    summary: 'Tells of each item whether it is in the top.',
    run: topKQuery,
  },
  {
    name: 'topk.count',
    arity: -3,
    ...READING,
    syntax: 'key item [item ...]',
    summary: 'Estimates the counts of items in a top-k.',
    run: topKCount,
  },
  {
    name: 'topk.list',
    arity: -2,
    ...READING,
    syntax: 'key [WITHCOUNT]',
    summary: 'Lists the top items, the most frequent first.',
    run: topKList,
  },
  {
    name: 'topk.info',
    arity: 2,
    ...READING,
    isInFast: true,
    syntax: 'key',
    summary: 'Gives the settings of a top-k.',
    run: topKInfo,
  },
]);

export const topKType = sketchType(TOP_K_TYPE_NAME, TopKValue, {
  save: saveTopK,
  load: loadTopK,
  digest: digestTopK,
  attach: ({ commands }) => commands.add(family),
});
