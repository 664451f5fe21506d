import { INT64_MAX } from '../../numbers/int64.ts';
import { choice, INT32_MAX, integer } from '../directive.ts';

const UINT32_MAX = 2 ** 32 - 1;

export const searchDirectives = {
  'search-cursor-max-idle': integer({
    default: 300_000,
    min: 1,
    max: INT64_MAX,
    summary: 'How long a cursor of `FT.AGGREGATE` lives unread, in milliseconds. `MAXIDLE` can only shorten it.',
  }),
  'search-default-dialect': integer({
    default: 1,
    min: 1,
    max: 4,
    summary: 'The dialect of a query that has no `DIALECT`.',
  }),
  'search-index-cursor-limit': integer({
    default: 128,
    min: 0,
    max: INT64_MAX,
    summary: 'How many cursors an index may have open.',
  }),
  'search-max-aggregate-results': integer({
    default: INT32_MAX + 1,
    min: -1,
    max: INT64_MAX,
    summary: 'The largest `LIMIT` of `FT.AGGREGATE`, or -1 for any.',
  }),
  'search-max-prefix-expansions': integer({
    default: 200,
    min: 1,
    max: INT64_MAX,
    aliases: ['search-max-expansions'],
    summary: 'How many terms a prefix, suffix, wildcard or fuzzy term may stand for.',
  }),
  'search-max-search-results': integer({
    default: 1_000_000,
    min: -1,
    max: INT64_MAX,
    summary: 'The largest `LIMIT` of `FT.SEARCH`, or -1 for any.',
  }),
  'search-min-phonetic-term-len': integer({
    default: 3,
    min: 1,
    max: INT64_MAX,
    summary: 'A shorter term is not matched by its sound.',
  }),
  'search-min-prefix': integer({
    default: 2,
    min: 1,
    max: INT64_MAX,
    summary: 'A shorter prefix, such as `a*`, matches nothing.',
  }),
  'search-min-stem-len': integer({
    default: 4,
    min: 2,
    max: UINT32_MAX,
    summary: 'A shorter term is not stemmed.',
  }),
  'search-multi-text-slop': integer({
    default: 100,
    min: 0,
    max: UINT32_MAX,
    immutable: true,
    summary: 'How many positions lie between the strings of a JSON array in a `TEXT` field.',
  }),
  'search-on-timeout': {
    ...choice({
      default: 'fail',
      of: ['return', 'return_strict', 'fail'],
      summary: 'A query that runs out of time always fails, so that a part of a result never passes for the whole.',
    }),
    hasNoEffect: true,
  },
  'search-timeout': integer({
    default: 500,
    min: 0,
    max: INT64_MAX,
    summary: 'How long a query without `TIMEOUT` may run, in milliseconds, or 0 for no limit.',
  }),
};
