/** What SRANDMEMBER, HRANDFIELD and ZRANDMEMBER have in common. Every element is as likely as any other. */
import type { Slice } from '../../bytes/slice.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import type { Random } from '../../numbers/random.ts';
import type { Rows } from '../structures/packed-rows.ts';
import type { Args } from './args.ts';
import { CommandError, SYNTAX_ERROR } from './errors.ts';
import { Columns, replyWithRow } from './packed-replies.ts';
import type { Reply } from './reply.ts';

const COUNT_INDEX = 2;
const OPTION_INDEX = 3;
const MIN_COUNT = -INT64_MAX;
const MAX_PAIR_COUNT = INT64_MAX / 2n;
const MIN_PAIR_COUNT = -MAX_PAIR_COUNT;
const TOO_MANY_PAIRS = new CommandError('ERR value is out of range');
/** Drawing until enough differ beats a pass over everything only while they are a small share. */
const MAX_DRAWN_SHARE = 1 / 3;
/** The names that have been drawn are kept on the JavaScript heap, up to about this much. */
const MAX_DRAWN_BYTES = 32 * 1024 * 1024;
const DRAWN_OVERHEAD_BYTES = 64;

type Visit<Detail> = (name: Slice, detail: Detail) => void;

/** A collection of distinct names, each with a detail such as a value or a score. */
export interface Sampled<Detail> {
  readonly size: number;
  forEach(visit: Visit<Detail>): void;
  /** Gives a function that visits one random element a call. */
  sampler(): (visit: Visit<Detail>) => void;
}

/** Reads `key count [option]`. `detailsOption` is the option's name in lower case, for a command that has one. */
export function readPickCount(args: Args, detailsOption?: string): { count: number; withDetails: boolean } {
  const count = args.integerBetween(COUNT_INDEX, MIN_COUNT, INT64_MAX);
  const withDetails = detailsOption !== undefined && args.is(OPTION_INDEX, detailsOption);
  if (args.count > OPTION_INDEX + Number(withDetails)) throw SYNTAX_ERROR;
  if (withDetails) args.integerBetween(COUNT_INDEX, MIN_PAIR_COUNT, MAX_PAIR_COUNT, TOO_MANY_PAIRS);
  return { count, withDetails };
}

/** Draws until `count` names differ, or remembering them would take too much. Returns the names that it visited. */
function drawDistinct<Detail>(from: Sampled<Detail>, count: number, visit: Visit<Detail>): Set<string> {
  const drawn = new Set<string>();
  const draw = from.sampler();
  let drawnBytes = 0;
  const visitIfNew: Visit<Detail> = (name, detail) => {
    drawnBytes += name.length + DRAWN_OVERHEAD_BYTES;
    if (drawnBytes > MAX_DRAWN_BYTES) return;
    const { size } = drawn;
    if (drawn.add(name.toString()).size > size) visit(name, detail);
  };
  while (drawn.size < count && drawnBytes <= MAX_DRAWN_BYTES) draw(visitIfNew);
  return drawn;
}

function pickDistinct<Detail>(from: Sampled<Detail>, count: number, random: Random, visit: Visit<Detail>): void {
  const drawn = count <= from.size * MAX_DRAWN_SHARE ? drawDistinct(from, count, visit) : new Set();
  if (drawn.size === count) return;
  const isDrawn = (name: Slice): boolean =>
    drawn.size > 0 && name.length <= MAX_DRAWN_BYTES && drawn.has(name.toString());
  let wanted = count - drawn.size;
  let toCome = from.size - drawn.size;
  // One pass takes each of the rest with the odds of what is still wanted to what is still to come.
  from.forEach((name, detail) => {
    if (isDrawn(name) || random.below(toCome--) >= wanted) return;
    wanted--;
    visit(name, detail);
  });
}

/**
 * What `replyWithPicks` does for a count above 0, in one walk through all the rows of a listpack. With both columns, the
 * reply is of pairs.
 */
export function replyWithPickedRows(reply: Reply, random: Random, rows: Rows, count: number, columns: Columns): void {
  const { listpack, width } = rows;
  let wanted = Math.min(count, rows.count);
  let { boundary } = rows;
  if (columns === Columns.First) reply.array(wanted);
  else reply.pairs(wanted);
  listpack.touch(boundary);
  for (let toCome = rows.count; wanted > 0; wanted--, toCome--) {
    // One draw says how many to pass over: it is held against the odds that none so far is taken (Vitter's method A).
    const drawn = random.fraction();
    const toComeBefore = toCome;
    for (let odds = 1 - wanted / toCome; odds > drawn; odds *= 1 - wanted / toCome) toCome--;
    if (columns === Columns.Both) reply.pair();
    boundary = replyWithRow(reply, rows, listpack.skip(boundary, (toComeBefore - toCome) * width), columns);
  }
}

/**
 * Replies with up to `count` distinct elements or, if it is negative, with exactly so many that may repeat.
 * With `writeDetail`, the reply is of pairs.
 */
export function replyWithPicks<Detail>(
  reply: Reply,
  random: Random,
  from: Sampled<Detail> | undefined,
  count: number,
  writeDetail?: (detail: Detail) => void,
): void {
  if (from === undefined || from.size === 0) {
    reply.array(0);
    return;
  }
  const length = count < 0 ? -count : Math.min(count, from.size);
  if (writeDetail) reply.pairs(length);
  else reply.array(length);
  const write: Visit<Detail> = (name, detail) => {
    if (writeDetail) reply.pair();
    reply.bulk(name);
    writeDetail?.(detail);
  };
  if (count >= 0) {
    pickDistinct(from, length, random, write);
  } else {
    const draw = from.sampler();
    for (let done = 0; done < length && !reply.isAbandoned; done++) draw(write);
  }
}
