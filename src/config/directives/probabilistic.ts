import { Slice } from '../../bytes/slice.ts';
import { parseDouble } from '../../numbers/double.ts';
import type { Directive } from '../directive.ts';
import { ConfigError, INT32_MAX, integer, text } from '../directive.ts';

export const MAX_FILTER_CAPACITY = 2 ** 30;
export const MAX_FILTER_EXPANSION = 32_768;
export const MAX_BUCKET_SIZE = 255;
export const MAX_CUCKOO_ITERATIONS = 65_535;
export const MAX_CUCKOO_TABLES = 65_536;

function requireRange(name: string, value: number, min: number, max: number): number {
  if (value < min || value > max) throw new ConfigError(`Value for \`${name}\` must be in the range [${min}, ${max}]`);
  return value;
}

/** An integer whose range is refused in RedisBloom's words. */
function ranged(name: string, initial: number, min: number, max: number, summary: string): Directive<number> {
  const row = integer({ default: initial, min: -INT32_MAX, max: INT32_MAX, summary });
  return { ...row, parse: (...given) => requireRange(name, row.parse(...given), min, max) };
}

/** Each of these two bounds the other: a cuckoo filter has at least two buckets. */
export function checkCuckooDefaults(bucketSize: number, capacity: number): void {
  requireRange('cf-bucket-size', bucketSize, 1, Math.min(Math.floor(capacity / 2), MAX_BUCKET_SIZE));
}

export const probabilisticDirectives = {
  'bf-error-rate': text({
    default: '0.01',
    summary: 'The rate of false positives of a Bloom filter that is created without one.',
    check(value) {
      const rate = parseDouble(Slice.of(value)) ?? 0;
      if (!(rate > 0 && rate < 1))
        throw new ConfigError('Value for `bf-error-rate` must be in the range (0.000000, 1.000000)');
    },
  }),
  'bf-expansion-factor': ranged('bf-expansion-factor', 2, 0, MAX_FILTER_EXPANSION, "A new Bloom filter's `EXPANSION`."),
  'bf-initial-size': ranged('bf-initial-size', 100, 1, MAX_FILTER_CAPACITY, "A new Bloom filter's capacity."),
  'cf-bucket-size': integer({
    default: 2,
    min: 0,
    max: INT32_MAX,
    summary: "A new cuckoo filter's `BUCKETSIZE`: from 1 to 255, and at most half of `cf-initial-size`.",
  }),
  'cf-expansion-factor': ranged(
    'cf-expansion-factor',
    1,
    0,
    MAX_FILTER_EXPANSION,
    "A new cuckoo filter's `EXPANSION`.",
  ),
  'cf-initial-size': ranged('cf-initial-size', 1024, 2, MAX_FILTER_CAPACITY, "A new cuckoo filter's capacity."),
  'cf-max-expansions': ranged(
    'cf-max-expansions',
    32,
    1,
    MAX_CUCKOO_TABLES,
    'A cuckoo filter with so many tables takes no more items.',
  ),
  'cf-max-iterations': ranged(
    'cf-max-iterations',
    20,
    1,
    MAX_CUCKOO_ITERATIONS,
    "A new cuckoo filter's `MAXITERATIONS`.",
  ),
};
