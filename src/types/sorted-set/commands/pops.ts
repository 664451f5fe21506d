/** The commands that take members from one end of a sorted set, with or without waiting for them. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { countedKeys, firstKey, keysFrom } from '../../../core/command/key-specs.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import { type PopFromFirst, popFromFirst, popOrWait, readMultiPop } from '../../../core/execution/multi-pop.ts';
import { SortedSetValue } from '../sorted-set-value.ts';

interface End {
  readonly isHighest: boolean;
  readonly adjective: string;
  /** The name of the plain command, which is also that of its event. */
  readonly name: string;
  /** How the other pops are propagated. */
  readonly propagatedName: string;
}

const LOWEST: End = { isHighest: false, adjective: 'lowest', name: 'zpopmin', propagatedName: 'ZPOPMIN' };
const HIGHEST: End = { isHighest: true, adjective: 'highest', name: 'zpopmax', propagatedName: 'ZPOPMAX' };
const POPPED = ['RW', 'access', 'delete'] as const;
const MULTI_POP_SYNTAX = 'numkeys key [key ...] <MIN | MAX> [COUNT count]';

function readEnd(args: Args, at: number): End {
  if (args.is(at, 'min')) return LOWEST;
  if (args.is(at, 'max')) return HIGHEST;
  throw SYNTAX_ERROR;
}

/** Removes `count` members, and writes each with its score, in an array of their own if `isNested`. */
function take({ reply }: Call, set: SortedSetValue, end: End, count: number, isNested: boolean): void {
  const write = (member: Slice, score: number): void => {
    if (isNested) reply.array(2);
    reply.bulk(member);
    reply.double(score);
  };
  for (let done = 0; done < count; done++) set.pop(end.isHighest, write);
  set.edit.changed(end.name, count);
}

function pop(call: Call, end: End): void {
  const { db, args, reply } = call;
  if (args.count > 3) throw SYNTAX_ERROR;
  const hasCount = args.count === 3;
  const wanted = hasCount ? args.natural(2) : 1;
  const set = db.edit(args.bytes(1), SortedSetValue);
  const count = Math.min(wanted, set?.size ?? 0);
  const isNested = hasCount && reply.protocol === 3;
  reply.array(isNested ? count : 2 * count);
  if (set !== undefined) take(call, set, end, count, isNested);
}

function popBlocking(call: Call, blocking: Blocking, end: End): void {
  const timeoutAt = call.args.count - 1;
  popOrWait(call, blocking, timeoutAt, {
    keys: call.args.range(1, timeoutAt),
    kind: SortedSetValue,
    pop(key, set) {
      call.reply.array(3);
      call.reply.bulk(key);
      take(call, set, end, 1, false);
      call.propagate([end.propagatedName, key]);
    },
  });
}

function readRequest(call: Call, at: number): PopFromFirst<SortedSetValue> {
  const { keys, end, count: wanted } = readMultiPop(call.args, at, readEnd);
  return {
    keys,
    kind: SortedSetValue,
    pop(key, set) {
      const count = Math.min(wanted, set.size);
      call.reply.array(2);
      call.reply.bulk(key);
      call.reply.array(count);
      take(call, set, end, count, true);
      call.propagate([end.propagatedName, key, count]);
    },
  };
}

function commandsAt(end: End, blocking: Blocking): Declaration[] {
  return [
    {
      name: end.name,
      arity: -2,
      flags: Flag.Write | Flag.Fast,
      keys: firstKey(...POPPED),
      since: '5.0.0',
      syntax: 'key [count]',
      summary: `Takes the members with the ${end.adjective} scores from a sorted set.`,
      run: (call) => pop(call, end),
    },
    {
      name: `b${end.name}`,
      arity: -3,
      flags: Flag.Write | Flag.Blocking | Flag.Fast,
      keys: [keysFrom(1, { lastKey: -2 }, ...POPPED)],
      since: '5.0.0',
      syntax: 'key [key ...] timeout',
      summary: `Takes the ${end.adjective} member of the first of several sorted sets that exists, or waits for one.`,
      run: (call) => popBlocking(call, blocking, end),
    },
  ];
}

export function popCommands(blocking: Blocking): Declaration[] {
  return [
    ...commandsAt(LOWEST, blocking),
    ...commandsAt(HIGHEST, blocking),
    {
      name: 'zmpop',
      arity: -4,
      flags: Flag.Write | Flag.Brief,
      keys: [countedKeys(1, ...POPPED)],
      since: '7.0.0',
      syntax: MULTI_POP_SYNTAX,
      summary: 'Takes members from one end of the first of several sorted sets that exists.',
      run: (call) => popFromFirst(call, readRequest(call, 1)),
    },
    {
      name: 'bzmpop',
      arity: -5,
      flags: Flag.Write | Flag.Blocking,
      keys: [countedKeys(2, ...POPPED)],
      since: '7.0.0',
      syntax: `timeout ${MULTI_POP_SYNTAX}`,
      summary: 'Takes members from one end of the first of several sorted sets that exists, or waits for one.',
      run: (call) => popOrWait(call, blocking, 1, readRequest(call, 2)),
    },
  ];
}
