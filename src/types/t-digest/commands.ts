import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import { flag, Options, parsed } from '../../core/command/options.ts';
import {
  createKey,
  recordToEdit,
  recordToRead,
  replyToEach,
  replyWithFacts,
  requireArity,
} from '../probabilistic/handling.ts';
import { fractionBelow, meanBetween, valueAtFraction } from './estimates.ts';
import { capacityFor, MAX_COMPRESSION, TDigest } from './t-digest.ts';
import { TDigestValue } from './t-digest-value.ts';

const refusal = (reason: string) => new CommandError(`ERR T-Digest: ${reason}`);
const MISSING = refusal('key does not exist');
const WRONG_KEYWORD = refusal('wrong keyword');
const OVERFLOW = refusal('overflow detected');
const BAD_VALUE = refusal('error parsing val parameter');
const BAD_QUANTILE = refusal('error parsing quantile');
const BAD_CDF = refusal('error parsing cdf');
const BAD_RANKED_VALUE = refusal('error parsing value');
const BAD_RANK = refusal('error parsing rank');
const DEFAULT_COMPRESSION = 100;
const RANK_IN_EMPTY = -2;
const RANK_BEFORE_ALL = -1;

function readCompression(args: Args, at: number): number {
  const compression = args.integer(at, refusal('error parsing compression parameter'));
  if (compression <= 0) throw refusal('compression parameter needs to be a positive integer');
  if (compression > MAX_COMPRESSION) throw refusal(`compression parameter cannot be more than ${MAX_COMPRESSION}`);
  return compression;
}

const MERGE_OPTIONS = new Options(
  { compression: parsed(readCompression), override: flag() },
  { unknown: (args, at) => (args.is(at, 'compression') ? wrongArgumentCount('tdigest.merge') : WRONG_KEYWORD) },
);

const readDigest = (call: Call, at = 1) => new TDigest(recordToRead(call, TDigestValue, MISSING, at));
const editDigest = (call: Call) => new TDigest(recordToEdit(call, TDigestValue, MISSING));
const readDoubles = ({ args }: Call, error: CommandError) =>
  args.range(2).map((_, index) => args.double(2 + index, error));

function replyWithDoubles({ reply }: Call, values: readonly number[]): void {
  reply.array(values.length);
  for (const value of values) reply.double(value);
}

export function tDigestCreate(call: Call): void {
  const { db, args } = call;
  requireArity(call, args.count === 2 || args.count === 4);
  if (db.edit(args.bytes(1), TDigestValue)) throw refusal('key already exists');
  if (args.count === 4 && !args.is(2, 'compression')) throw WRONG_KEYWORD;
  const compression = args.count === 4 ? readCompression(args, 3) : DEFAULT_COMPRESSION;
  createKey(call, TDigestValue, (record) => TDigest.create(record, compression));
  call.reply.ok();
}

export function tDigestReset(call: Call): void {
  const digest = editDigest(call);
  digest.reset(digest.compression);
  digest.changed();
  call.reply.ok();
}

export function tDigestAdd(call: Call): void {
  const digest = editDigest(call);
  const values = readDoubles(call, BAD_VALUE);
  if (!values.every(Number.isFinite)) throw refusal('val parameter needs to be a finite number');
  if (!Number.isSafeInteger(digest.totalWeight + values.length)) throw OVERFLOW;
  digest.reserve(values.length);
  digest.changed();
  for (const value of values) digest.add(value, 1);
  call.reply.ok();
}

/** A copy, since the target of a merge may be one of its sources. */
function contentOf(digest: TDigest) {
  const { min, max, count } = digest.merge();
  return {
    min,
    max,
    centroids: Array.from({ length: count }, (_, index) => [digest.mean(index), digest.weight(index)]),
  };
}

export function tDigestMerge(call: Call): void {
  const { db, args } = call;
  const found = db.edit(args.bytes(1), TDigestValue);
  const count = args.integer(2, refusal('error parsing numkeys'));
  if (count <= 0) throw refusal('numkeys needs to be a positive integer');
  requireArity(call, 3 + count <= args.count);
  const options = MERGE_OPTIONS.read(args, 3 + count);
  const named = Array.from({ length: count }, (_, index) => readDigest(call, 3 + index));
  const old = found && new TDigest(found.record);
  const kept = options.override ? undefined : old;
  const compression =
    options.compression ?? kept?.compression ?? named.reduce((most, each) => Math.max(most, each.compression), 0);
  const sources = kept ? [kept, ...named] : named;
  if (!Number.isSafeInteger(sources.reduce((sum, source) => sum + source.totalWeight, 0))) throw OVERFLOW;
  const contents = sources.map(contentOf);
  const target = old ?? createKey(call, TDigestValue, (record) => TDigest.create(record, compression));
  target.reserve(
    contents.reduce((sum, { centroids }) => sum + centroids.length, 0),
    compression,
  );
  target.reset(compression);
  target.changed();
  for (const { min, max, centroids } of contents) {
    target.merge().include(min, max);
    for (const [mean, weight] of centroids) target.add(mean, weight);
  }
  call.reply.ok();
}

export function tDigestExtreme(call: Call, end: 'min' | 'max'): void {
  const digest = readDigest(call);
  call.reply.double(digest.count === 0 ? Number.NaN : digest[end]);
}

export function tDigestQuantile(call: Call): void {
  const digest = readDigest(call);
  const fractions = readDoubles(call, BAD_QUANTILE);
  if (fractions.some((fraction) => fraction < 0 || fraction > 1)) throw refusal('quantile should be in [0,1]');
  replyWithDoubles(
    call,
    fractions.map((fraction) => valueAtFraction(digest.merge(), fraction)),
  );
}

export function tDigestCdf(call: Call): void {
  const digest = readDigest(call);
  replyWithDoubles(
    call,
    readDoubles(call, BAD_CDF).map((value) => fractionBelow(digest.merge(), value)),
  );
}

function rankOf(digest: TDigest, value: number, isReversed: boolean): number {
  const { totalWeight, min, max } = digest;
  if (totalWeight === 0) return RANK_IN_EMPTY;
  if (value < min || value > max) return value < min === isReversed ? totalWeight : RANK_BEFORE_ALL;
  if (totalWeight === 1) return 0;
  const below = fractionBelow(digest.merge(), value) * totalWeight;
  // From either end, a half is rounded down.
  return (isReversed ? totalWeight - Math.round(below) : Math.ceil(below - 0.5)) || 0;
}

export function tDigestRank(call: Call, isReversed: boolean): void {
  const digest = readDigest(call);
  const values = readDoubles(call, BAD_RANKED_VALUE);
  replyToEach(call, (at) => call.reply.integer(rankOf(digest, values[at - 2], isReversed)));
}

function valueAtRank(digest: TDigest, rank: number, isReversed: boolean): number {
  const { totalWeight } = digest;
  if (totalWeight === 0) return Number.NaN;
  if (rank === 0) return isReversed ? digest.max : digest.min;
  if (rank >= totalWeight) return isReversed ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return valueAtFraction(digest.merge(), (isReversed ? totalWeight - rank - 1 : rank) / totalWeight);
}

export function tDigestByRank(call: Call, isReversed: boolean): void {
  const { args } = call;
  const digest = readDigest(call);
  const ranks = args.range(2).map((_, index) => args.integer(2 + index, BAD_RANK));
  if (ranks.some((rank) => rank < 0)) throw refusal('rank needs to be non negative');
  replyWithDoubles(
    call,
    ranks.map((rank) => valueAtRank(digest, rank, isReversed)),
  );
}

export function tDigestTrimmedMean(call: Call): void {
  const digest = readDigest(call);
  const low = call.args.double(2, refusal('error parsing low_cut_percentile'));
  const high = call.args.double(3, refusal('error parsing high_cut_percentile'));
  if (Math.min(low, high) < 0 || Math.max(low, high) > 1)
    throw refusal('low_cut_percentile and high_cut_percentile should be in [0,1]');
  if (low >= high) throw refusal('low_cut_percentile should be lower than high_cut_percentile');
  call.reply.double(meanBetween(digest.merge(), low, high));
}

export function tDigestInfo(call: Call): void {
  const digest = readDigest(call);
  replyWithFacts(call, {
    Compression: digest.compression,
    Capacity: capacityFor(digest.compression),
    'Merged nodes': digest.mergedCount,
    'Unmerged nodes': digest.unmergedCount,
    'Merged weight': digest.mergedWeight,
    'Unmerged weight': digest.unmergedWeight,
    Observations: digest.totalWeight,
    'Total compressions': digest.mergeCount,
    'Memory usage': digest.length,
  });
}
