/** The commands that add, read and remove the members of a sorted set by name. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { flag, Options } from '../../../core/command/options.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { inlineBytesFor } from '../../../core/keyspace/packed-values.ts';
import { ABSENT } from '../members.ts';
import { Change, SortedSetValue } from '../sorted-set-value.ts';

const NX_WITH_XX = new CommandError('ERR XX and NX options at the same time are not compatible');
const RIVAL_CONDITIONS = new CommandError('ERR GT, LT, and/or NX options at the same time are not compatible');
const MANY_INCREMENTS = new CommandError('ERR INCR option supports a single increment-element pair');
const NAN_SCORE = new CommandError('ERR resulting score is not a number (NaN)');

const ZADD_OPTIONS = new Options({ nx: flag(), xx: flag(), gt: flag(), lt: flag(), ch: flag(), incr: flag() });
export type AddOptions = ReturnType<typeof ZADD_OPTIONS.read>;

const FAST_READ = Flag.Readonly | Flag.Fast;
const FAST_GROWTH = Flag.Write | Flag.DenyOom | Flag.Fast;

function allows({ nx, xx, gt, lt }: AddOptions, current: number | undefined, score: number): boolean {
  if (current === undefined) return !xx;
  return !(nx || (gt && score <= current) || (lt && score >= current));
}

/** The scores and members start at `firstAt`. */
function openForAdding({ db, args }: Call, options: AddOptions, firstAt: number): SortedSetValue | undefined {
  const key = args.bytes(1);
  const set = db.edit(key, SortedSetValue);
  return set !== undefined || options.xx ? set : db.create(key, SortedSetValue, inlineBytesFor(args, firstAt));
}

/** The members are every `stride`th argument, from the index `firstAt` on. Returns how many were added or changed. */
export function addMembers(call: Call, options: AddOptions, scores: number[], firstAt: number, stride: number): number {
  const { args, reply } = call;
  const set = openForAdding(call, options, firstAt - 1);
  let addedCount = 0;
  if (set !== undefined) {
    const isConditional = options.nx || options.xx || options.gt || options.lt;
    set.expect(scores.length);
    for (let index = 0; index < scores.length; index++) {
      const member = args.bytes(firstAt + index * stride);
      const place = set.find(member);
      if (isConditional && !allows(options, set.scoreAt(place), scores[index])) continue;
      const change = set.set(member, scores[index], place);
      if (change === Change.Added) addedCount++;
      if (change !== Change.None) set.edit.changed('zadd');
    }
  }
  const changedCount = set?.edit.changeCount ?? 0;
  reply.integer(options.ch ? changedCount : addedCount);
  return changedCount;
}

function incrementScore(call: Call, options: AddOptions, increment: number, member: Slice): void {
  const { reply } = call;
  const set = openForAdding(call, options, call.args.count - 2);
  const place = set?.find(member) ?? ABSENT;
  const current = set?.scoreAt(place);
  const score = current === undefined ? increment : current + increment;
  if (set === undefined || !allows(options, current, score)) {
    reply.null();
    return;
  }
  if (Number.isNaN(score)) throw NAN_SCORE;
  if (set.set(member, score, place) !== Change.None) set.edit.changed('zincr');
  reply.double(score);
}

/** ZINCRBY reads its arguments in the same way, so an increment such as "nx" is a syntax error there too. */
function add(call: Call, isIncrement: boolean): void {
  const { args } = call;
  const options = ZADD_OPTIONS.readLeading(args, 2);
  const first = ZADD_OPTIONS.end;
  const pairCount = (args.count - first) / 2;
  if (pairCount === 0 || !Number.isInteger(pairCount)) throw SYNTAX_ERROR;
  if (options.nx && options.xx) throw NX_WITH_XX;
  if (options.nx ? options.gt || options.lt : options.gt && options.lt) throw RIVAL_CONDITIONS;
  if (isIncrement || options.incr) {
    if (pairCount > 1) throw MANY_INCREMENTS;
    incrementScore(call, options, args.double(first), args.bytes(first + 1));
  } else {
    const scores = new Array<number>(pairCount);
    for (let index = 0; index < pairCount; index++) scores[index] = args.double(first + 2 * index);
    addMembers(call, options, scores, first + 1, 2);
  }
}

function replyWithScore(reply: Reply, score: number | undefined): void {
  if (score === undefined) reply.null();
  else reply.double(score);
}

function rankCommand(name: string, isReverse: boolean): Declaration {
  return {
    name,
    arity: -3,
    flags: FAST_READ,
    keys: firstKey('RO', 'access'),
    since: '2.0.0',
    syntax: 'key member [WITHSCORE]',
    summary: `Gives a member's place in a sorted set, counted from the ${isReverse ? 'highest' : 'lowest'} score.`,
    run({ db, args, reply }) {
      if (args.count > 4) throw wrongArgumentCount(name);
      const withScore = args.count === 4;
      if (withScore && !args.is(3, 'withscore')) throw SYNTAX_ERROR;
      const set = db.read(args.bytes(1), SortedSetValue);
      const rank = set?.rankOf(args.bytes(2));
      if (set === undefined || rank === undefined) return withScore ? reply.nullArray() : reply.null();
      if (withScore) reply.array(2);
      reply.integer(isReverse ? set.size - 1 - rank : rank);
      if (withScore) replyWithScore(reply, set.scoreOf(args.bytes(2)));
    },
  };
}

export const memberCommands: Declaration[] = [
  {
    name: 'zadd',
    arity: -4,
    flags: FAST_GROWTH,
    keys: firstKey('RW', 'update'),
    since: '1.2.0',
    syntax: 'key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]',
    summary: 'Adds members to a sorted set, or gives them other scores.',
    run: (call) => add(call, false),
  },
  {
    name: 'zincrby',
    arity: 4,
    flags: FAST_GROWTH,
    keys: firstKey('RW', 'access', 'update'),
    since: '1.2.0',
    syntax: 'key increment member',
    summary: "Adds to a member's score, which starts from 0 if the member is new.",
    run: (call) => add(call, true),
  },
  {
    name: 'zrem',
    arity: -3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    since: '1.2.0',
    syntax: 'key member [member ...]',
    summary: 'Removes members from a sorted set.',
    run({ db, args, reply }) {
      const set = db.edit(args.bytes(1), SortedSetValue);
      for (let at = 2; set !== undefined && at < args.count; at++)
        if (set.remove(args.bytes(at))) set.edit.changed('zrem');
      reply.integer(set?.edit.changeCount ?? 0);
    },
  },
  {
    name: 'zcard',
    arity: 2,
    flags: FAST_READ,
    keys: firstKey('RO'),
    since: '1.2.0',
    syntax: 'key',
    summary: 'Counts the members of a sorted set.',
    run({ db, args, reply }) {
      reply.integer(db.read(args.bytes(1), SortedSetValue)?.size ?? 0);
    },
  },
  {
    name: 'zscore',
    arity: 3,
    flags: FAST_READ,
    keys: firstKey('RO', 'access'),
    since: '1.2.0',
    syntax: 'key member',
    summary: "Gives a member's score.",
    run({ db, args, reply }) {
      replyWithScore(reply, db.read(args.bytes(1), SortedSetValue)?.scoreOf(args.bytes(2)));
    },
  },
  {
    name: 'zmscore',
    arity: -3,
    flags: FAST_READ,
    keys: firstKey('RO', 'access'),
    since: '6.2.0',
    syntax: 'key member [member ...]',
    summary: 'Gives the scores of several members.',
    run({ db, args, reply }) {
      const set = db.read(args.bytes(1), SortedSetValue);
      reply.array(args.count - 2);
      for (let at = 2; at < args.count; at++) replyWithScore(reply, set?.scoreOf(args.bytes(at)));
    },
  },
  rankCommand('zrank', false),
  rankCommand('zrevrank', true),
];
