import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey, keyAt } from '../../../core/command/key-specs.ts';
import { Options } from '../../../core/command/options.ts';
import { Columns, replyWithIntegers, replyWithRows } from '../../../core/command/packed-replies.ts';
import {
  readPickCount,
  replyWithPick,
  replyWithPickedRows,
  replyWithPicks,
} from '../../../core/command/random-picks.ts';
import type { Reply } from '../../../core/command/reply.ts';
import {
  beginScanReply,
  DEFAULT_SCAN_COUNT,
  matchesAll,
  passesMatch,
  readCursor,
  replyWithScan,
  SCAN_OPTIONS,
} from '../../../core/command/scanning.ts';
import { replyWithTable, replyWithTableScan } from '../../../core/command/table-replies.ts';
import { inlineBytesFor } from '../../../core/keyspace/packed-values.ts';
import { parseInt64 } from '../../../numbers/int64.ts';
import { SetValue } from '../set-value.ts';

const SSCAN_OPTIONS = new Options(SCAN_OPTIONS);

function writeMembers(reply: Reply, set: SetValue): void {
  const { rows, listed, integers } = set;
  if (rows !== undefined) replyWithRows(reply, rows, Columns.First);
  else if (listed !== undefined) replyWithTable(reply, listed, Columns.First);
  else if (integers === undefined || !replyWithIntegers(reply, integers.content, integers.width)) {
    set.forEach((member) => {
      reply.bulk(member);
    });
  }
}

export function replyWithMembers(reply: Reply, set: SetValue | undefined): void {
  reply.set(set?.size ?? 0);
  if (set !== undefined) writeMembers(reply, set);
}

function move({ db, args }: Call): boolean {
  const [sourceKey, targetKey, member] = args.range(1);
  const source = db.edit(sourceKey, SetValue);
  if (source === undefined) return false;
  if (sourceKey.equals(targetKey)) return source.has(member);
  const existing = db.edit(targetKey, SetValue);
  if (!source.has(member)) return false;
  // The member arrives before it leaves, so that it is not lost if memory runs out.
  const target = existing ?? db.create(targetKey, SetValue);
  if (existing === undefined) target.expect(1, member);
  const isNew = target.add(member);
  source.delete(member);
  source.edit.changed('srem');
  if (isNew) target.edit.changed('sadd');
  return true;
}

export const setCommands = family({ group: 'set', categories: ['set'] }, [
  {
    name: 'sadd',
    arity: -3,
    flags: Flag.Write | Flag.DenyOom | Flag.Fast,
    keys: firstKey('RW', 'insert'),
    since: '1.0.0',
    syntax: 'key member [member ...]',
    summary: 'Adds members to a set, and counts those that are new.',
    run({ db, args, reply }) {
      const key = args.bytes(1);
      const set =
        db.edit(key, SetValue) ??
        db.create(key, SetValue, parseInt64(args.bytes(2)) === undefined ? inlineBytesFor(args, 2) : 0);
      const { edit } = set;
      set.expect(args.count - 2, args.bytes(2));
      for (let at = 2; at < args.count; at++) if (set.add(args.bytes(at))) edit.changed('sadd');
      reply.integer(edit.changeCount);
    },
  },
  {
    name: 'srem',
    arity: -3,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    since: '1.0.0',
    syntax: 'key member [member ...]',
    summary: 'Removes members from a set, and counts those that were there.',
    run({ db, args, reply }) {
      const set = db.edit(args.bytes(1), SetValue);
      for (let at = 2; set !== undefined && at < args.count; at++)
        if (set.delete(args.bytes(at))) set.edit.changed('srem');
      reply.integer(set?.edit.changeCount ?? 0);
    },
  },
  {
    name: 'smove',
    arity: 4,
    flags: Flag.Write | Flag.Fast,
    keys: [keyAt(1, 'RW', 'access', 'delete'), keyAt(2, 'RW', 'insert')],
    since: '1.0.0',
    syntax: 'source destination member',
    summary: 'Takes a member out of one set and puts it in another.',
    run(call) {
      call.reply.integer(Number(move(call)));
    },
  },
  {
    name: 'sismember',
    arity: 3,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '1.0.0',
    syntax: 'key member',
    summary: 'Tells whether a set has a member.',
    run({ db, args, reply }) {
      reply.integer(db.read(args.bytes(1), SetValue)?.has(args.bytes(2)) ? 1 : 0);
    },
  },
  {
    name: 'smismember',
    arity: -3,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO', 'access'),
    since: '6.2.0',
    syntax: 'key member [member ...]',
    summary: 'Tells for each of several members whether a set has it.',
    run({ db, args, reply }) {
      const set = db.read(args.bytes(1), SetValue);
      reply.array(args.count - 2);
      for (let at = 2; at < args.count; at++) reply.integer(set?.has(args.bytes(at)) ? 1 : 0);
    },
  },
  {
    name: 'scard',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '1.0.0',
    syntax: 'key',
    summary: "Counts a set's members.",
    run({ db, args, reply }) {
      reply.integer(db.read(args.bytes(1), SetValue)?.size ?? 0);
    },
  },
  {
    name: 'smembers',
    arity: 2,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    tips: ['nondeterministic_output_order'],
    syntax: 'key',
    summary: 'Lists every member of a set.',
    run({ db, args, reply }) {
      replyWithMembers(reply, db.read(args.bytes(1), SetValue));
    },
  },
  {
    name: 'srandmember',
    arity: -2,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    tips: ['nondeterministic_output'],
    syntax: 'key [count]',
    summary: 'Gives random members of a set. A negative count allows repeats.',
    run({ db, args, reply }) {
      if (args.count > 3) throw SYNTAX_ERROR;
      const picks = args.count === 3 ? readPickCount(args) : undefined;
      const set = db.read(args.bytes(1), SetValue);
      const rows = picks && set?.rows;
      if (rows) replyWithPickedRows(reply, db.store.random, rows, picks.count, Columns.First);
      else if (picks !== undefined) replyWithPicks<void>(reply, db.store.random, set, picks.count);
      else replyWithPick<void>(reply, set);
    },
  },
  {
    name: 'sscan',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '2.8.0',
    tips: ['nondeterministic_output'],
    syntax: 'key cursor [MATCH pattern] [COUNT count]',
    summary: 'Lists some members of a set, and gives the cursor for the next ones.',
    run({ db, args, reply }) {
      const cursor = readCursor(args, 2);
      const set = db.read(args.bytes(1), SetValue);
      const members: Slice[] = [];
      let next = 0;
      if (set !== undefined) {
        const { match, count = DEFAULT_SCAN_COUNT } = SSCAN_OPTIONS.read(args, 3);
        const { listed } = set;
        if (matchesAll(match)) {
          if (listed !== undefined) return replyWithTableScan(reply, listed, Columns.First, cursor, count);
          beginScanReply(reply, 0, set.size);
          writeMembers(reply, set);
          return;
        }
        next = set.scan(cursor, count, (member) => {
          if (passesMatch(match, member)) members.push(member.sub(0));
        });
      }
      replyWithScan(reply, next, members);
    },
  },
]);
