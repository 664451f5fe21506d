/** The commands that read a sorted set in no particular order. */

import { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { flag, Options } from '../../../core/command/options.ts';
import { Columns } from '../../../core/command/packed-replies.ts';
import {
  readPickCount,
  replyWithPick,
  replyWithPickedRows,
  replyWithPicks,
} from '../../../core/command/random-picks.ts';
import {
  DEFAULT_SCAN_COUNT,
  matchesAll,
  passesMatch,
  readCursor,
  replyWithScan,
  replyWithWholeScan,
  SCAN_OPTIONS,
} from '../../../core/command/scanning.ts';
import { formatDoubleInFull, printDouble } from '../../../numbers/double.ts';
import { SortedSetValue } from '../sorted-set-value.ts';
import { replyWithSpan } from './ranges.ts';

const ZSCAN_OPTIONS = new Options({ ...SCAN_OPTIONS, noscores: flag() });

function scan({ db, args, reply }: Call): void {
  const cursor = readCursor(args, 2);
  const set = db.read(args.bytes(1), SortedSetValue);
  const elements: Slice[] = [];
  let next = 0;
  if (set !== undefined) {
    const { match, count = DEFAULT_SCAN_COUNT, noscores } = ZSCAN_OPTIONS.read(args, 3);
    const rows = matchesAll(match) && set.rowsOf();
    if (rows) {
      replyWithWholeScan(reply, rows, !noscores);
      return;
    }
    // Here alone, Redis prints the scores of a large set with all 17 digits.
    const { isLarge } = set.record;
    next = set.scan(cursor, count, (member, score) => {
      if (!passesMatch(match, member)) return;
      elements.push(member.sub(0));
      if (!noscores) elements.push(isLarge ? Slice.of(formatDoubleInFull(score)) : printDouble(score).copy());
    });
  }
  replyWithScan(reply, next, elements);
}

function pickMany({ db, args, reply }: Call): void {
  const { count, withDetails } = readPickCount(args, 'withscores');
  const set = db.read(args.bytes(1), SortedSetValue);
  const rows = set?.rowsOf();
  const columns = withDetails ? Columns.FirstAndScore : Columns.First;
  // Asked for every member, Redis gives them from the highest score down.
  if (set !== undefined && count >= set.size) replyWithSpan(reply, set, set.whole, true, withDetails);
  else if (rows !== undefined) replyWithPickedRows(reply, db.store.random, rows, count, columns);
  else
    replyWithPicks<number>(
      reply,
      db.store.random,
      set,
      count,
      withDetails ? (score) => reply.double(score) : undefined,
    );
}

export const browsingCommands: Declaration[] = [
  {
    name: 'zscan',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    tips: ['nondeterministic_output'],
    since: '2.8.0',
    syntax: 'key cursor [MATCH pattern] [COUNT count] [NOSCORES]',
    summary: 'Lists some members of a sorted set with their scores, and gives the cursor for the next ones.',
    run: scan,
  },
  {
    name: 'zrandmember',
    arity: -2,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    tips: ['nondeterministic_output'],
    since: '6.2.0',
    syntax: 'key [count [WITHSCORES]]',
    summary: 'Gives random members of a sorted set. With a negative count they may repeat.',
    run(call) {
      const { db, args, reply } = call;
      if (args.count > 2) return pickMany(call);
      replyWithPick(reply, db.read(args.bytes(1), SortedSetValue));
    },
  },
];
