import { INT64_MAX } from '../../numbers/int64.ts';
import { boolean, ConfigError, INT32_MAX, integer, size } from '../directive.ts';

const ANY_COUNT = { min: 0, max: INT64_MAX };

export const IDMP_DURATION_RANGE = { min: 1, max: 86_400 };
export const IDMP_SIZE_RANGE = { min: 1, max: 10_000 };

const OF_REDIS_ARRAYS = { hasNoEffect: true, summary: 'Arrays have one layout, whether dense or sparse.' };
const sliceSize = integer({ ...OF_REDIS_ARRAYS, default: 4096, min: 256, max: 65_536 });

/** The sizes at which values change from a compact encoding to one that scales. */
export const encodingDirectives = {
  'hash-max-listpack-entries': integer({
    ...ANY_COUNT,
    default: 512,
    aliases: ['hash-max-ziplist-entries'],
    summary: 'The most fields of a hash that is kept as a listpack.',
  }),
  'hash-max-listpack-value': size({
    ...ANY_COUNT,
    default: 64,
    aliases: ['hash-max-ziplist-value'],
    summary: 'The longest field or value of a hash that is kept as a listpack.',
  }),
  'list-max-listpack-size': integer({
    default: -2,
    min: -INT32_MAX - 1,
    max: INT32_MAX,
    aliases: ['list-max-ziplist-size'],
    summary: 'The size of one node of a list: a count of elements, or -1 to -5 for 4, 8, 16, 32 or 64 KB.',
  }),
  'set-max-intset-entries': integer({
    ...ANY_COUNT,
    default: 512,
    summary: 'The most members of an all-integer set that is kept as a sorted array.',
  }),
  'set-max-listpack-entries': integer({
    ...ANY_COUNT,
    default: 128,
    summary: 'The most members of a set that is kept as a listpack.',
  }),
  'set-max-listpack-value': integer({
    ...ANY_COUNT,
    default: 64,
    summary: 'The longest member of a set that is kept as a listpack.',
  }),
  'zset-max-listpack-entries': integer({
    ...ANY_COUNT,
    default: 128,
    aliases: ['zset-max-ziplist-entries'],
    summary: 'The most members of a sorted set that is kept as a listpack.',
  }),
  'zset-max-listpack-value': size({
    ...ANY_COUNT,
    default: 64,
    aliases: ['zset-max-ziplist-value'],
    summary: 'The longest member of a sorted set that is kept as a listpack.',
  }),
  'stream-node-max-bytes': size({
    ...ANY_COUNT,
    default: 4096,
    summary: 'The size at which a stream starts a new node. 0 means no limit.',
  }),
  'stream-node-max-entries': integer({
    ...ANY_COUNT,
    default: 100,
    summary: 'The most entries in one node of a stream. 0 means no limit.',
  }),
  'stream-idmp-duration': integer({
    default: 100,
    ...IDMP_DURATION_RANGE,
    summary: 'For how many seconds a new stream remembers the ids of `XADD IDMP`.',
  }),
  'stream-idmp-maxsize': integer({
    default: 100,
    ...IDMP_SIZE_RANGE,
    summary: 'How many ids of `XADD IDMP` a new stream remembers for each producer.',
  }),
  'array-slice-size': {
    ...sliceSize,
    parse(...given: Parameters<typeof sliceSize.parse>): number {
      const count = sliceSize.parse(...given);
      if (count & (count - 1)) throw new ConfigError('array-slice-size must be a power of two');
      return count;
    },
  },
  'array-sparse-kmax': integer({ ...OF_REDIS_ARRAYS, default: 10, min: 0, max: 256 }),
  'array-sparse-kmin': integer({ ...OF_REDIS_ARRAYS, default: 5, min: 0, max: 256 }),
  'hll-sparse-max-bytes': size({
    ...ANY_COUNT,
    default: 3000,
    summary: 'The size at which a HyperLogLog changes from sparse to dense.',
  }),
  'vset-force-single-threaded-execution': boolean({
    default: false,
    summary: 'Whether a long VSIM runs to its end at once, as with NOTHREAD, and lets no other command run meanwhile.',
  }),
};
