/**
 * INFO keysizes: how many keys of each type there are, by the power of two of their size.
 *
 * Keeping the counts up to date would tax every write for the sake of a rare question, so the keys are counted when it is
 * asked. A small keyspace is counted at once. A large one is counted in the background, and the answer is the last count.
 */

import { Slice } from '../../bytes/slice.ts';
import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import type { InfoFields } from '../../core/execution/info.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import type { TypeId } from '../../core/keyspace/value.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { ListValue } from '../../types/list/list-value.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';
import { bytesOfString, StringValue } from '../../types/string/string-value.ts';

const MAX_KEYS_AT_ONCE = 50_000;
const KEYS_PER_STEP = 256;
/** However often it is asked for, counting takes no more than this share of the time. */
const MAX_COUNTING_SHARE = 0.02;
const UNIT_BITS = 10;

const text = new Slice();

const MEASURES: readonly { type: TypeId; name: string; unit: string; of(record: KeyRecord): number }[] = [
  { type: StringValue.type, name: 'strings', unit: 'sizes', of: (record) => bytesOfString(record, text).length },
  { type: ListValue.type, name: 'lists', unit: 'items', of: (record) => new ListValue(record).length },
  { type: SetValue.type, name: 'sets', unit: 'items', of: (record) => new SetValue(record).size },
  { type: SortedSetValue.type, name: 'zsets', unit: 'items', of: (record) => new SortedSetValue(record).size },
  { type: HashValue.type, name: 'hashes', unit: 'items', of: (record) => new HashValue(record).size },
];

/** Bin 0 is for 0, and bin n for sizes from 2^(n-1) up to 2^n. */
class Histogram {
  private readonly counts: number[] = [];

  add(size: number): void {
    const bin = size === 0 ? 0 : Math.floor(Math.log2(size)) + 1;
    this.counts[bin] = (this.counts[bin] ?? 0) + 1;
  }

  toString(): string {
    const labelOf = (power: number): string =>
      power < 0 ? '0' : `${2 ** (power % UNIT_BITS)}${'KMGT'[Math.floor(power / UNIT_BITS) - 1] ?? ''}`;
    return this.counts.flatMap((count, bin) => `${labelOf(bin - 1)}=${count}`).join(',');
  }
}

/** Yields between steps, during which the keys may change. */
function* countKeys({ databases }: Keyspace, hasMemory: boolean): Generator<void, InfoFields> {
  const fields: InfoFields = {};
  for (const db of databases) {
    if (db.size === 0) continue;
    const tallies = MEASURES.map((measure) => ({ measure, sizes: new Histogram(), memory: new Histogram() }));
    const record = new KeyRecord(db.store);
    const count = (ref: Ref): void => {
      const { type } = record.open(ref);
      const tally = tallies.find(({ measure }) => measure.type === type);
      tally?.sizes.add(tally.measure.of(record));
      if (hasMemory && type !== StringValue.type) tally?.memory.add(record.sizeBytes);
    };
    for (let cursor = db.data.keys.scan(0, KEYS_PER_STEP, count); cursor !== 0; ) {
      yield;
      cursor = db.data.keys.scan(cursor, KEYS_PER_STEP, count);
    }
    const show = (name: string, histogram: Histogram): void => {
      if (String(histogram)) fields[`db${db.index}_distrib_${name}`] = String(histogram);
    };
    for (const { measure, sizes } of tallies) show(`${measure.name}_${measure.unit}`, sizes);
    for (const { measure, memory } of tallies) show(`${measure.name}_sizes`, memory);
  }
  return fields;
}

export function attachKeySizes(core: Core): void {
  const { config, keyspace, clock, info } = core;
  let hasMemory = config.get('key-memory-histograms');
  let counting: Generator<void, InfoFields> | undefined;
  let latest: InfoFields = {};
  let restUntilMs = 0;

  function step(): boolean {
    counting ??= countKeys(keyspace, hasMemory || config.get('cluster-slot-stats-enabled').includes('mem'));
    const { done, value } = counting.next();
    if (!done) return true;
    latest = value;
    counting = undefined;
    restUntilMs = clock.elapsedMs + job.workedMs / MAX_COUNTING_SHARE;
    job.workedMs = 0;
    return false;
  }
  const job = new BackgroundJob(core, step, 'key-sizes');

  config.follow(['key-memory-histograms'], () => {
    const isWanted = config.get('key-memory-histograms');
    if (isWanted && !hasMemory) throw new ConfigError('memory tracking cannot be enabled at runtime');
    hasMemory = isWanted;
  });
  info.add('keysizes', () => {
    if (keyspace.databases.reduce((sum, { size }) => sum + size, 0) <= MAX_KEYS_AT_ONCE) {
      counting = undefined;
      while (step());
    } else if (clock.elapsedMs >= restUntilMs) {
      job.start();
    }
    return latest;
  });
}
