/** The commands that add and remove samples. */

import type { Slice } from '../../../bytes/slice.ts';
import type { DuplicatePolicy } from '../../../config/directives/time-series.ts';
import type { Args, Argument } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { compactChange, compactNewSample } from '../compaction.ts';
import { rulesOf, sourceOf } from '../links.ts';
import type { Sample, Series } from '../series.ts';
import { SeriesValue } from '../series-value.ts';
import { minus } from '../times.ts';
import type { SeriesParts } from './access.ts';
import { editSeries, parseSampleValue, required, seriesError } from './access.ts';
import { createForSample, optionsFrom, readPolicy } from './creating.ts';
import { readEnds } from './range-options.ts';

const NOT_A_SERIES = seriesError('the key is not a TSDB key');
const INVALID_TIME = seriesError('invalid timestamp');
const NEGATIVE_TIME = seriesError('invalid timestamp, must be a nonnegative integer');
const TOO_OLD = seriesError('Timestamp is older than retention');
const DUPLICATE = seriesError(
  'Error at upsert, update is not supported when DUPLICATE_POLICY is set to BLOCK mode, or either current or new value is NaN and DUPLICATE_POLICY is MAX/MIN/SUM',
);
const BEFORE_LAST = new CommandError('TSDB: timestamp must be equal to or higher than the maximum existing timestamp');

type Resolve = (old: number, value: number) => number | undefined;

const unlessOneIsNaN =
  (combine: Resolve): Resolve =>
  (old, value) =>
    Number.isNaN(old) === Number.isNaN(value) ? combine(old, value) : undefined;

const RESOLVERS: Record<DuplicatePolicy, Resolve> = {
  block: () => undefined,
  first: (old, value) => (Number.isNaN(old) ? value : old),
  last: (old, value) => (Number.isNaN(value) ? old : value),
  min: unlessOneIsNaN(Math.min),
  max: unlessOneIsNaN(Math.max),
  sum: unlessOneIsNaN((old, value) => old + value),
};

function isNow(text: Slice): boolean {
  return text.length === 1 && text.is('*');
}

function readTime(call: Call, index: number): Int64 {
  const timeMs = isNow(call.args.bytes(index)) ? Math.floor(call.nowMs) : call.args.int64(index, INVALID_TIME);
  if (timeMs < 0) throw NEGATIVE_TIME;
  return timeMs;
}

function readValue(args: Args, index: number): number {
  return required(parseSampleValue(args.bytes(index)), 'invalid value');
}

function isIgnored(db: Database, key: Slice, series: Series, { timeMs, value }: Sample): boolean {
  if (series.isEmpty || timeMs < series.lastTime || minus(timeMs, series.lastTime) > series.ignoredMs) return false;
  return Math.abs(value - series.lastValue) <= series.ignoredDifference && !sourceOf(db, key, series);
}

function put(db: Database, key: Slice, series: Series, sample: Sample, policy: DuplicatePolicy, event: string): void {
  const { timeMs } = sample;
  const isAppended = series.isEmpty || timeMs > series.lastTime;
  if (isAppended) {
    series.append(timeMs, sample.value);
  } else if (timeMs < series.keptFromMs || !series.put(timeMs, sample.value, RESOLVERS[policy])) {
    // Redis raises the event all the same.
    db.notify(EventClass.Module, event, key);
    throw timeMs < series.keptFromMs ? TOO_OLD : DUPLICATE;
  }
  if (series.hasLinks && isAppended) compactNewSample(db, key, series, sample);
  else if (series.hasLinks) compactChange(db, key, series, timeMs, timeMs);
  series.record.edit?.changed(event);
}

/** Returns false if IGNORE has dropped the sample. */
function add(db: Database, key: Slice, series: Series, sample: Sample, policy: DuplicatePolicy): boolean {
  if (policy === 'last' && isIgnored(db, key, series, sample)) return false;
  put(db, key, series, sample, policy, 'ts.add');
  return true;
}

export function seriesAdd(call: Call, parts: SeriesParts): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const value = readValue(args, 3);
  const timeMs = readTime(call, 2);
  const found = db.findForWrite(key);
  if (found && found.type !== SeriesValue.type) throw NOT_A_SERIES;
  const policy = found && args.count > 4 ? readPolicy(optionsFrom(args, 4), 'on_duplicate') : undefined;
  if (!found) createForSample(call, parts, 4);
  const series = editSeries(db, key, found);
  const isAdded = add(db, key, series, { timeMs, value }, policy ?? series.policy);
  if (isAdded && call.isPropagating && (!found || isNow(args.bytes(2))))
    call.propagate(['TS.ADD', key, timeMs, ...args.range(3)]);
  reply.integer(isAdded ? timeMs : series.lastTime);
}

/** Each sample succeeds or fails alone, and only those that were added are propagated. */
export function seriesAddMany(call: Call): void {
  const { db, args, reply } = call;
  if (args.count % 3 !== 1) throw wrongArgumentCount('ts.madd');
  const propagated: Argument[] = ['TS.MADD'];
  reply.array((args.count - 1) / 3);
  for (let at = 1; at < args.count; at += 3) {
    const key = args.bytes(at);
    try {
      const sample = { value: readValue(args, at + 2), timeMs: readTime(call, at + 1) };
      const found = db.findForWrite(key);
      if (found?.type !== SeriesValue.type) throw NOT_A_SERIES;
      const series = editSeries(db, key, found);
      const isAdded = add(db, key, series, sample, series.policy);
      if (isAdded && call.isPropagating) propagated.push(key, sample.timeMs, args.bytes(at + 2));
      reply.integer(isAdded ? sample.timeMs : series.lastTime);
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      reply.error(error.message);
    }
    db.context.edits.close();
  }
  if (propagated.length > 1) call.propagate(propagated);
}

/** TS.INCRBY, or with a sign of -1 TS.DECRBY. */
export function seriesIncrement(call: Call, parts: SeriesParts, sign: number): void {
  const { db, args, reply, command } = call;
  const key = args.bytes(1);
  const step = sign * (parseSampleValue(args.bytes(2)) ?? Number.NaN);
  if (Number.isNaN(step)) throw seriesError('invalid increase/decrease value');
  const timeAt = optionsFrom(args, 3).after('timestamp');
  if (timeAt === args.count) throw INVALID_TIME;
  const timeMs = timeAt ? readTime(call, timeAt) : Math.floor(call.nowMs);
  const found = db.findForWrite(key);
  if (!found) createForSample(call, parts, 3);
  const series = editSeries(db, key, found);
  if (timeMs < series.lastTime) throw BEFORE_LAST;
  if (Number.isNaN(series.lastValue)) throw seriesError('cannot increment/decrement NaN value');
  const sample = { timeMs, value: series.lastValue + step };
  if (series.policy === 'last' && isIgnored(db, key, series, sample)) return void reply.integer(series.lastTime);
  put(db, key, series, sample, 'last', command.name);
  call.propagate([args.bytes(0), key, args.bytes(2), 'TIMESTAMP', timeMs]);
  reply.integer(timeMs);
}

export function seriesDelete({ db, args, reply }: Call): void {
  const key = args.bytes(1);
  const [fromMs, toMs] = readEnds(args, 2);
  const series = editSeries(db, key);
  if (fromMs < series.keptFromMs && rulesOf(db, key, series).length > 0) {
    throw seriesError(
      "Can't delete an event which is older than retention time, in such case no valid way to update the downsample",
    );
  }
  const removedCount = series.remove(fromMs, toMs);
  if (fromMs <= toMs) compactChange(db, key, series, fromMs, toMs);
  series.record.edit?.changed('ts.del');
  reply.integer(removedCount);
}
