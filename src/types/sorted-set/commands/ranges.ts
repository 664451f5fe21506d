/** The commands that read, count, copy and remove a range of a sorted set. */

import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { firstKey, keyAt } from '../../../core/command/key-specs.ts';
import { type Found, flag, Options, parsed } from '../../../core/command/options.ts';
import { Columns, replyWithRows } from '../../../core/command/packed-replies.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { EMPTY_SPAN, type Span, type Visit } from '../members.ts';
import { SortedSetValue } from '../sorted-set-value.ts';
import { replyWithRun } from './run-replies.ts';
import { byLex, byRank, byScore, partOf, type SelectionReader } from './selections.ts';

const LIMIT_BY_RANK = new CommandError(
  'ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX',
);
const SCORES_BY_LEX = new CommandError('ERR syntax error, WITHSCORES not supported in combination with BYLEX');

const NO_LIMIT = { offset: 0, count: -1 };
const KIND = { groups: ['kind'], once: true };
const limit = parsed((args, at) => ({ offset: args.integer(at), count: args.integer(at + 1) }), { valueCount: 2 });
const STORE_TABLE = { limit, rev: flag({ once: true }), byscore: flag(KIND), bylex: flag(KIND) };
const RANGE_TABLE = { withscores: flag(), ...STORE_TABLE };
const ZRANGE_OPTIONS = new Options(RANGE_TABLE);
const ZRANGESTORE_OPTIONS = new Options(STORE_TABLE);
const FIXED_KIND_OPTIONS = new Options({ withscores: flag(), limit });
type RangeOptions = Found<typeof RANGE_TABLE>;

function kindOf({ byscore, bylex }: RangeOptions): SelectionReader {
  if (byscore) return byScore;
  return bylex ? byLex : byRank;
}

/** Reads the range at `at`, and returns how to find its part that LIMIT leaves. */
function readRange(args: Args, at: number, options: RangeOptions, kind: SelectionReader, isReverse: boolean) {
  const { offset, count } = options.limit ?? NO_LIMIT;
  if (kind === byRank && count !== NO_LIMIT.count) throw LIMIT_BY_RANK;
  if (kind === byLex && options.withscores) throw SCORES_BY_LEX;
  const select = kind(args, at, isReverse);
  if (kind === byRank) return select;
  return (set: SortedSetValue) => partOf(select(set), offset, count < 0 ? set.size : count, isReverse);
}

export function replyWithSpan(reply: Reply, set: SortedSetValue, span: Span, isReverse: boolean, withScores: boolean) {
  const count = span.to - span.from;
  if (withScores) reply.pairs(count);
  else reply.array(count);
  if (count === 0) return;
  const rows = set.rowsOf(span, isReverse);
  const scored = set.hasPrintedScores ? Columns.FirstAndPrintedScore : Columns.FirstAndScore;
  if (rows !== undefined) replyWithRows(reply, rows, withScores ? scored : Columns.First);
  else
    set.forEachRun((run) => replyWithRun(reply, set.record.store.arena, run, withScores), span, isReverse, withScores);
}

function range({ db, args, reply }: Call, options: RangeOptions, kind: SelectionReader, isReverse: boolean): void {
  const select = readRange(args, 2, options, kind, isReverse);
  const set = db.read(args.bytes(1), SortedSetValue);
  if (set !== undefined) replyWithSpan(reply, set, select(set), isReverse, options.withscores ?? false);
  else reply.array(0);
}

function storeRange({ db, args, reply }: Call): void {
  const options = ZRANGESTORE_OPTIONS.read(args, 5);
  const kind = kindOf(options);
  const isReverse = options.rev ?? false;
  const select = readRange(args, 3, options, kind, isReverse);
  const source = db.read(args.bytes(2), SortedSetValue);
  const span = source !== undefined ? select(source) : EMPTY_SPAN;
  const count = span.to - span.from;
  const result = SortedSetValue.draft(db, args.bytes(1), (members) => {
    if (source === undefined) return;
    // In Redis, -0 loses its sign until the result outgrows a listpack. Only a range by rank knows its size ahead.
    let isPacked = kind !== byRank || source.isWithinLimits(count, 0);
    const add: Visit = (member, score) => {
      isPacked &&= source.isWithinLimits(members.size + 1, member.length);
      members.add(member, isPacked ? score + 0 : score);
    };
    source.forEach(add, span, isReverse);
  });
  db.install(result, 'zrangestore');
  reply.integer(count);
}

type Description = Pick<Declaration, 'name' | 'since' | 'syntax' | 'summary'>;

function rangeCommand(kind: SelectionReader, isReverse: boolean, description: Description): Declaration {
  return {
    ...description,
    arity: -4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    run: (call) => range(call, FIXED_KIND_OPTIONS.read(call.args, 4), kind, isReverse),
  };
}

function countCommand(kind: SelectionReader, description: Description): Declaration {
  return {
    ...description,
    arity: 4,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    run({ db, args, reply }) {
      const select = kind(args, 2, false);
      const set = db.read(args.bytes(1), SortedSetValue);
      const { from, to } = set !== undefined ? select(set) : EMPTY_SPAN;
      reply.integer(to - from);
    },
  };
}

function removalCommand(kind: SelectionReader, description: Description): Declaration {
  return {
    ...description,
    arity: 4,
    flags: Flag.Write | Flag.Brief,
    keys: firstKey('RW', 'delete'),
    run({ db, args, reply }) {
      const select = kind(args, 2, false);
      const set = db.edit(args.bytes(1), SortedSetValue);
      if (set === undefined) return reply.integer(0);
      const span = select(set);
      set.removeSpan(span);
      set.edit.isIdle = span.from === span.to;
      set.edit.changed(description.name, span.to - span.from);
      reply.integer(span.to - span.from);
    },
  };
}

export const rangeCommands: Declaration[] = [
  {
    name: 'zrange',
    arity: -4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.2.0',
    syntax: 'key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]',
    summary: 'Gives the members of a sorted set between two ranks, scores or members.',
    run(call) {
      const options = ZRANGE_OPTIONS.read(call.args, 4);
      range(call, options, kindOf(options), options.rev ?? false);
    },
  },
  {
    name: 'zrangestore',
    arity: -5,
    flags: Flag.Write | Flag.DenyOom,
    keys: [keyAt(1, 'OW', 'update'), keyAt(2, 'RO', 'access')],
    since: '6.2.0',
    syntax: 'dst src min max [BYSCORE | BYLEX] [REV] [LIMIT offset count]',
    summary: 'Copies a range of a sorted set into a key.',
    run: storeRange,
  },
  rangeCommand(byRank, true, {
    name: 'zrevrange',
    since: '1.2.0',
    syntax: 'key start stop [WITHSCORES]',
    summary: 'Gives the members between two ranks, counted from the highest score.',
  }),
  rangeCommand(byScore, false, {
    name: 'zrangebyscore',
    since: '1.0.5',
    syntax: 'key min max [WITHSCORES] [LIMIT offset count]',
    summary: 'Gives the members between two scores, lowest first.',
  }),
  rangeCommand(byScore, true, {
    name: 'zrevrangebyscore',
    since: '2.2.0',
    syntax: 'key max min [WITHSCORES] [LIMIT offset count]',
    summary: 'Gives the members between two scores, highest first.',
  }),
  rangeCommand(byLex, false, {
    name: 'zrangebylex',
    since: '2.8.9',
    syntax: 'key min max [LIMIT offset count]',
    summary: 'Gives the members between two strings, in a sorted set whose scores are all equal.',
  }),
  rangeCommand(byLex, true, {
    name: 'zrevrangebylex',
    since: '2.8.9',
    syntax: 'key max min [LIMIT offset count]',
    summary: 'Gives the members between two strings, last first, in a sorted set whose scores are all equal.',
  }),
  countCommand(byScore, {
    name: 'zcount',
    since: '2.0.0',
    syntax: 'key min max',
    summary: 'Counts the members between two scores.',
  }),
  countCommand(byLex, {
    name: 'zlexcount',
    since: '2.8.9',
    syntax: 'key min max',
    summary: 'Counts the members between two strings, in a sorted set whose scores are all equal.',
  }),
  removalCommand(byRank, {
    name: 'zremrangebyrank',
    since: '2.0.0',
    syntax: 'key start stop',
    summary: 'Removes the members between two ranks.',
  }),
  removalCommand(byScore, {
    name: 'zremrangebyscore',
    since: '1.2.0',
    syntax: 'key min max',
    summary: 'Removes the members between two scores.',
  }),
  removalCommand(byLex, {
    name: 'zremrangebylex',
    since: '2.8.9',
    syntax: 'key min max',
    summary: 'Removes the members between two strings, in a sorted set whose scores are all equal.',
  }),
];
