import type { Args } from '../../../core/command/args.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { INT64_MAX, narrow, parseInt64 } from '../../../numbers/int64.ts';
import type { Aggregation, RangeQuery } from '../ranges.ts';
import type { Keywords } from './access.ts';
import { required, seriesError } from './access.ts';
import { readAggregators } from './creating.ts';

const MAX_FILTERED_TIMES = 128;

/** The two timestamps at an index. */
export function readEnds(args: Args, index: number): [fromMs: Int64, toMs: Int64] {
  const read = (at: number, open: string, openMs: Int64, name: string): Int64 => {
    const timeMs = args.is(at, open) ? openMs : (parseInt64(args.bytes(at)) ?? -1);
    if (timeMs < 0) throw seriesError(`wrong ${name}`);
    return timeMs;
  };
  return [read(index, '-', 0, 'fromTimestamp'), read(index + 1, '+', INT64_MAX, 'toTimestamp')];
}

function readCount(words: Keywords): number {
  let at = words.after('count');
  if (at !== undefined && at - 1 === words.after('aggregation')) at = words.after('count', at);
  if (at === undefined) return Number.POSITIVE_INFINITY;
  if (at === words.to) throw seriesError('COUNT argument is missing');
  const count = required(words.integer(at), "Couldn't parse COUNT");
  if (count < 1) throw seriesError('Invalid COUNT value');
  return Number(count);
}

function readAlignment(words: Keywords, [fromMs, toMs]: readonly Int64[]): Int64 {
  const at = words.after('align');
  if (at === undefined) return 0;
  const word = words.word(at);
  const end = word === 'start' || word === '-' ? 'start' : word === 'end' || word === '+' ? 'end' : undefined;
  if (end && words.args.is(words.from - (end === 'start' ? 2 : 1), end === 'start' ? '-' : '+')) {
    throw seriesError(`${end} alignment can only be used with explicit ${end} timestamp`);
  }
  const alignmentMs = end ? (end === 'start' ? fromMs : toMs) : (words.integer(at) ?? -1);
  if (alignmentMs < 0) throw seriesError('unknown ALIGN parameter');
  return alignmentMs;
}

function readShift(words: Keywords, bucketMs: Int64): Int64 {
  const at = words.after('buckettimestamp');
  const word = at === undefined ? '-' : (words.word(at) ?? '');
  if (['-', 'start', 'low'].includes(word)) return 0;
  if (['+', 'end', 'high'].includes(word)) return bucketMs;
  if (['~', 'mid'].includes(word)) return narrow(BigInt(bucketMs) / 2n);
  throw seriesError('unknown BUCKETTIMESTAMP parameter');
}

function readAggregation(words: Keywords, ends: readonly Int64[]): Aggregation | undefined {
  const at = words.after('aggregation');
  if (at === undefined) {
    if (words.after('align')) throw seriesError('ALIGN parameter can only be used with AGGREGATION');
    return undefined;
  }
  const { aggregators, bucketMs } = readAggregators(words, at);
  const afterEmpty = words.after('empty');
  if (afterEmpty !== undefined && afterEmpty !== at + 3 && afterEmpty !== at + 5) {
    throw seriesError('EMPTY flag should be the 3rd or 5th flag after AGGREGATION flag');
  }
  const shiftMs = readShift(words, bucketMs);
  return {
    aggregators,
    bucketMs,
    shiftMs,
    showsEmpty: afterEmpty !== undefined,
    alignmentMs: readAlignment(words, ends),
  };
}

function readTimes(words: Keywords): Set<Int64> | undefined {
  const first = words.after('filter_by_ts');
  if (first === undefined) return undefined;
  const times = new Set<Int64>();
  for (let at = first; at < first + MAX_FILTERED_TIMES && (words.integer(at) ?? -1) >= 0; at++)
    times.add(words.integer(at) as Int64);
  if (times.size === 0) throw seriesError('FILTER_BY_TS one or more arguments are missing');
  return times;
}

function readBounds(words: Keywords): [number, number] | undefined {
  const at = words.after('filter_by_value');
  if (at === undefined) return undefined;
  if (at + 1 >= words.to) throw seriesError('FILTER_BY_VALUE one or more arguments are missing');
  return [required(words.double(at), "Couldn't parse MIN"), required(words.double(at + 1), "Couldn't parse MAX")];
}

/** The two ends of the range come just before the keywords. */
export function readRangeQuery(words: Keywords, isReverse: boolean): RangeQuery {
  const ends = readEnds(words.args, words.from - 2);
  return {
    fromMs: ends[0],
    toMs: ends[1],
    isReverse,
    isLatest: words.after('latest') !== undefined,
    count: readCount(words),
    aggregation: readAggregation(words, ends),
    bounds: readBounds(words),
    times: readTimes(words),
  };
}
