import { lowerCaseAscii } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import type { Directive } from '../directive.ts';
import { ConfigError, choice, integer, text } from '../directive.ts';

/** In the order of their numbers in a stored series, from 1. */
export const DUPLICATE_POLICIES = ['block', 'last', 'first', 'min', 'max', 'sum'] as const;
export type DuplicatePolicy = (typeof DUPLICATE_POLICIES)[number];

/** Likewise. */
export const AGGREGATORS = [
  'min',
  'max',
  'sum',
  'avg',
  'count',
  'first',
  'last',
  'range',
  'std.p',
  'std.s',
  'var.p',
  'var.s',
  'twa',
  'countnan',
  'countall',
] as const;
export type Aggregator = (typeof AGGREGATORS)[number];

export const MIN_CHUNK_BYTES = 48;
export const MAX_CHUNK_BYTES = 1_048_576;

export interface PolicyRule {
  readonly aggregator: Aggregator;
  readonly bucketMs: number;
  readonly retentionMs: number;
  readonly alignmentMs: number;
}

const UNIT_MS: Record<string, number> = { m: 1, s: 1000, M: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(text: string): number {
  const [, count, unit] = /^(\d{1,15})([msMhd])$/.exec(text) ?? [];
  return Number(count) * UNIT_MS[unit];
}

/** Throws ConfigError. */
export function parseCompactionPolicy(policy: string): PolicyRule[] {
  return policy
    .split(';')
    .filter(Boolean)
    .map((rule) => {
      const [name, ...durations] = rule.split(':');
      const aggregator = AGGREGATORS.find((candidate) => candidate === lowerCaseAscii(name));
      const [bucketMs, retentionMs, alignmentMs = 0] = durations.map(parseDuration);
      if (
        !aggregator ||
        durations.length > 3 ||
        bucketMs === 0 ||
        ![bucketMs, retentionMs, alignmentMs].every(Number.isSafeInteger)
      ) {
        throw new ConfigError(`Invalid compaction policy: ${rule}`);
      }
      return { aggregator, bucketMs, retentionMs, alignmentMs };
    });
}

const duplicatePolicy = choice({
  default: 'block',
  of: DUPLICATE_POLICIES,
  summary: 'What a new time series does with a second sample for one timestamp.',
});

const chunkSize = integer({
  default: 4096,
  min: MIN_CHUNK_BYTES,
  max: MAX_CHUNK_BYTES,
  summary: "The size of a new time series' chunks: a multiple of 8.",
});

export const timeSeriesDirectives = {
  'ts-chunk-size-bytes': {
    ...chunkSize,
    parse(...given) {
      const sizeBytes = chunkSize.parse(...given);
      if (sizeBytes % 8 !== 0) throw new ConfigError('argument must be a multiple of 8');
      return sizeBytes;
    },
  } as Directive<number>,
  'ts-compaction-policy': text({
    default: '',
    check: parseCompactionPolicy,
    summary:
      'The compactions of a series that `TS.ADD` or `TS.INCRBY` creates: `aggregator:bucket:retention[:alignment]`, joined by `;`. Each duration ends in `m` (milliseconds), `s`, `M`, `h` or `d`.',
  }),
  'ts-duplicate-policy': {
    ...duplicatePolicy,
    parse([word]) {
      const policy = DUPLICATE_POLICIES.find((candidate) => candidate === lowerCaseAscii(word));
      if (!policy) throw new ConfigError(`Invalid duplicate policy: ${word}`);
      return policy;
    },
  } as Directive<DuplicatePolicy>,
  'ts-encoding': choice({
    default: 'compressed',
    of: ['compressed', 'uncompressed'],
    summary: 'How a new time series is saved. In memory it is always compressed.',
  }),
  'ts-ignore-max-time-diff': integer({
    default: 0,
    min: 0,
    max: INT64_MAX,
    summary: "The first argument of a new time series' `IGNORE`, in milliseconds.",
  }),
  'ts-ignore-max-val-diff': text({
    default: '0',
    summary: "The second argument of a new time series' `IGNORE`.",
    check(value) {
      if (!/^\d+(?:\.\d+)?(?:e[+-]?\d{1,2})?$/i.test(value))
        throw new ConfigError('argument must be a number, 0 or more');
    },
  }),
  'ts-num-threads': {
    ...integer({ default: 3, min: 1, max: 16, summary: 'A query never spans the shards of a cluster.' }),
    hasNoEffect: true,
  },
  'ts-retention-policy': integer({
    default: 0,
    min: 0,
    max: INT64_MAX,
    summary: "A new time series' retention in milliseconds, or 0 to keep every sample.",
  }),
};
