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
/** What has been drawn is remembered on the JavaScript heap. */
const MAX_DRAWN_COUNT = 500_000;

type Visit<Detail> = (name: Slice, detail: Detail) => void;

/** A collection of distinct names, each with a detail such as a value or a score. */
export interface Sampled<Detail> {
  readonly size: number;
  forEach(visit: Visit<Detail>): void;
  /** Picks a random element, and gives a number that stands for it until the collection changes. */
  draw(): number;
  show(drawn: number, visit: Visit<Detail>): void;
}

/** Reads `key count [option]`. `detailsOption` is the option's name in lower case, for a command that has one. */
export function readPickCount(args: Args, detailsOption?: string): { count: number; withDetails: boolean } {
  const count = args.integerBetween(COUNT_INDEX, MIN_COUNT, INT64_MAX);
  const withDetails = detailsOption !== undefined && args.is(OPTION_INDEX, detailsOption);
  if (args.count > OPTION_INDEX + Number(withDetails)) throw SYNTAX_ERROR;
  if (withDetails) args.integerBetween(COUNT_INDEX, MIN_PAIR_COUNT, MAX_PAIR_COUNT, TOO_MANY_PAIRS);
  return { count, withDetails };
}

function drawDistinct<Detail>(from: Sampled<Detail>, count: number, visit: Visit<Detail>): void {
  const earlier = new Set<number>();
  while (earlier.size < count) {
    const { size } = earlier;
    const drawn = from.draw();
    if (earlier.add(drawn).size > size) from.show(drawn, visit);
  }
}

/** One pass takes each element with the odds of what is still wanted to what is still to come. */
function passDistinct<Detail>(from: Sampled<Detail>, count: number, random: Random, visit: Visit<Detail>): void {
  let wanted = count;
  let toCome = from.size;
  from.forEach((name, detail) => {
    if (random.below(toCome--) >= wanted) return;
    wanted--;
    visit(name, detail);
  });
}

/** What `replyWithPicks` does, in one walk through all the rows of a listpack. With both columns, the reply is of pairs. */
export function replyWithPickedRows(reply: Reply, random: Random, rows: Rows, count: number, columns: Columns): void {
  const length = count < 0 ? -count : Math.min(count, rows.count);
  if (columns === Columns.First) reply.array(length);
  else reply.pairs(length);
  if (count < 0) writeAnyRows(reply, random, rows, length, columns);
  else writeDistinctRows(reply, random, rows, length, columns);
}

function writeAnyRows(reply: Reply, random: Random, rows: Rows, count: number, columns: Columns): void {
  const starts = rows.listpack.noteRows(rows.width);
  for (let done = 0; done < count && !reply.isAbandoned; done++) {
    if (columns === Columns.Both) reply.pair();
    replyWithRow(reply, rows, starts[random.below(rows.count)], columns);
  }
}

function writeDistinctRows(reply: Reply, random: Random, rows: Rows, count: number, columns: Columns): void {
  const { listpack, width } = rows;
  let { boundary } = rows;
  listpack.touch(boundary);
  for (let toCome = rows.count, wanted = count; wanted > 0; wanted--, toCome--) {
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
  if (writeDetail !== undefined) reply.pairs(length);
  else reply.array(length);
  const write: Visit<Detail> = (name, detail) => {
    if (writeDetail !== undefined) reply.pair();
    reply.bulk(name);
    writeDetail?.(detail);
  };
  if (count < 0) for (let done = 0; done < length && !reply.isAbandoned; done++) from.show(from.draw(), write);
  else if (length <= Math.min(from.size * MAX_DRAWN_SHARE, MAX_DRAWN_COUNT)) drawDistinct(from, length, write);
  else passDistinct(from, length, random, write);
}

/** Replies with the name of one element. */
export function replyWithPick<Detail>(reply: Reply, from: Sampled<Detail> | undefined): void {
  if (from === undefined || from.size === 0) reply.null();
  else from.show(from.draw(), (name) => reply.bulk(name));
}
