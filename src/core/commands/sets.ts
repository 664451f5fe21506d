import type { Slice } from '../../bytes/slice.ts';
import { EventClass } from '../keyspace/context.ts';
import { SetValue } from '../values/set-value.ts';
import type { Call } from './call.ts';
import { Flag, family } from './command.ts';
import { SYNTAX_ERROR } from './errors.ts';
import { firstKey, keyAt } from './key-specs.ts';
import { Options } from './options.ts';
import { readPickCount, replyWithPicks } from './random-picks.ts';
import type { Reply } from './reply.ts';
import { DEFAULT_SCAN_COUNT, passesMatch, readCursor, replyWithScan, SCAN_OPTIONS } from './scanning.ts';

const SSCAN_OPTIONS = new Options(SCAN_OPTIONS);
const MEMBERS_PER_SREM = 1024;

export function replyWithMembers(reply: Reply, set: SetValue | undefined): void {
  reply.set(set?.size ?? 0);
  set?.forEach((member) => {
    reply.bulk(member);
  });
}

/** Replies with members as it removes them. They are propagated by name, since another server would draw others. */
function popMembers(call: Call, key: Slice, set: SetValue, count: number): void {
  const { db, reply, isPropagating } = call;
  const popped: Slice[] = [];
  const take = (member: Slice): void => {
    reply.bulk(member);
    if (isPropagating) popped.push(member.copy());
  };
  for (let left = count; left > 0; left--) {
    set.pop(take);
    if (isPropagating && (left === 1 || popped.length === MEMBERS_PER_SREM)) {
      call.propagate(['SREM', key, ...popped.splice(0)]);
    }
  }
  db.commit(key, set, 'spop', count);
}

function popOne(call: Call, key: Slice): void {
  const { db, reply } = call;
  const set = db.write(key, SetValue);
  if (set === undefined) {
    reply.null();
    return;
  }
  set.pop((member) => {
    reply.bulk(member);
    if (call.isPropagating) call.propagate(['SREM', key, member]);
  });
  db.commit(key, set, 'spop');
}

function popMany(call: Call, key: Slice, count: number): void {
  const { db, reply } = call;
  const set = db.write(key, SetValue);
  if (set === undefined) {
    reply.set(0);
  } else if (count < set.size) {
    reply.set(count);
    popMembers(call, key, set, count);
  } else {
    replyWithMembers(reply, set);
    // The deletion counts as the last of the changes.
    db.announce(key, EventClass.Set, 'spop', set.size - 1);
    db.delete(key);
    call.propagate(['DEL', key]);
  }
}

function move({ db, args }: Call): boolean {
  const [sourceKey, targetKey, member] = args.range(1);
  const source = db.write(sourceKey, SetValue);
  if (source === undefined) return false;
  if (sourceKey.equals(targetKey)) return source.has(member);
  const existing = db.write(targetKey, SetValue);
  if (!source.delete(member)) return false;
  db.commit(sourceKey, source, 'srem');
  const target = existing ?? db.create(targetKey, SetValue);
  if (existing === undefined) target.expect(1, member);
  db.commit(targetKey, target, 'sadd', Number(target.add(member)));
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
      const set = db.writeOrCreate(key, SetValue);
      set.expect(args.count - 2, args.bytes(2));
      let added = 0;
      for (let at = 2; at < args.count; at++) if (set.add(args.bytes(at))) added++;
      db.commit(key, set, 'sadd', added);
      reply.integer(added);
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
      const key = args.bytes(1);
      const set = db.write(key, SetValue);
      let removed = 0;
      if (set) {
        for (let at = 2; at < args.count; at++) if (set.delete(args.bytes(at))) removed++;
        db.commit(key, set, 'srem', removed);
      }
      reply.integer(removed);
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
    name: 'spop',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'access', 'delete'),
    since: '1.0.0',
    tips: ['nondeterministic_output'],
    syntax: 'key [count]',
    summary: 'Removes random members from a set, and gives them.',
    run(call) {
      const { args } = call;
      if (args.count > 3) throw SYNTAX_ERROR;
      if (args.count === 2) popOne(call, args.bytes(1));
      else popMany(call, args.bytes(1), args.natural(2));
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
    flags: Flag.Readonly,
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
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '1.0.0',
    tips: ['nondeterministic_output'],
    syntax: 'key [count]',
    summary: 'Gives random members of a set. A negative count allows repeats.',
    run({ db, args, reply }) {
      if (args.count > 3) throw SYNTAX_ERROR;
      const picks = args.count === 3 ? readPickCount(args) : undefined;
      const set = db.read(args.bytes(1), SetValue);
      if (picks) replyWithPicks<void>(reply, db.store.random, set, picks.count);
      else if (set) set.sampler()((member) => reply.bulk(member));
      else reply.null();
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
      if (set) {
        const { match, count = DEFAULT_SCAN_COUNT } = SSCAN_OPTIONS.read(args, 3);
        next = set.scan(cursor, count, (member) => {
          if (passesMatch(match, member)) members.push(member.sub(0));
        });
      }
      replyWithScan(reply, next, members);
    },
  },
]);
