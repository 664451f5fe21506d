import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Family, Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { countedKeys, firstKey, keyAt, keysFrom } from '../../../core/command/key-specs.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import { type PopFromFirst, popFromFirst, popOrWait, readMultiPop } from '../../../core/execution/multi-pop.ts';
import { deadlineFromSeconds } from '../../../core/execution/timeouts.ts';
import { End, ListValue } from '../list-value.ts';
import { LIST_TRAITS, PUSH_EVENTS, replyWithElements } from './elements.ts';

/** By End. */
const POP_EVENTS = ['lpop', 'rpop'];
const POP_COMMANDS = ['LPOP', 'RPOP'];

const POPPED = ['RW', 'access', 'delete'] as const;
const MOVE_KEYS = [keyAt(1, ...POPPED), keyAt(2, 'RW', 'insert')];
const MOVE = Flag.Write | Flag.DenyOom | Flag.Brief;

function readEnd(args: Args, at: number): End {
  if (args.is(at, 'left')) return End.Head;
  if (args.is(at, 'right')) return End.Tail;
  throw SYNTAX_ERROR;
}

function popOne({ reply }: Call, list: ListValue, end: End): void {
  reply.bulk(list.cursorFrom(end).next());
  list.drop(end, 1);
  list.edit.changed(POP_EVENTS[end]);
}

/** Returns how many elements there were to pop. */
function popMany({ reply }: Call, list: ListValue, end: End, wanted: number): number {
  const count = Math.min(wanted, list.length);
  replyWithElements(reply, list.cursorFrom(end), count);
  if (count > 0) list.drop(end, count);
  list.edit.changed(POP_EVENTS[end], count);
  return count;
}

function pop(call: Call, end: End): void {
  const { db, args, reply } = call;
  if (args.count > 3) throw wrongArgumentCount(call.command.name);
  const count = args.count === 3 ? args.natural(2) : undefined;
  const list = db.edit(args.bytes(1), ListValue);
  if (count === undefined) {
    if (list !== undefined) popOne(call, list, end);
    else reply.null();
  } else if (list !== undefined) {
    popMany(call, list, end, count);
  } else {
    reply.nullArray();
  }
}

function popBlocking(call: Call, blocking: Blocking, end: End): void {
  const timeoutAt = call.args.count - 1;
  popOrWait(call, blocking, timeoutAt, {
    keys: call.args.range(1, timeoutAt),
    kind: ListValue,
    pop(key, list) {
      call.reply.array(2);
      call.reply.bulk(key);
      popOne(call, list, end);
      call.propagate([POP_COMMANDS[end], key]);
    },
  });
}

function readListMultiPop(call: Call, at: number): PopFromFirst<ListValue> {
  const { keys, end, count } = readMultiPop(call.args, at, readEnd);
  return {
    keys,
    kind: ListValue,
    pop(key, list) {
      call.reply.array(2);
      call.reply.bulk(key);
      call.propagate([POP_COMMANDS[end], key, popMany(call, list, end, count)]);
    },
  };
}

/** Returns false, with no reply, if the source does not exist. */
function tryMove({ db, args, reply }: Call, from: End, to: End): boolean {
  const source = db.edit(args.bytes(1), ListValue);
  if (source === undefined) return false;
  const destination = db.editOrCreate(args.bytes(2), ListValue);
  source.move(from, destination, to, (element) => reply.bulk(element));
  // The move counts as one change, that of the source.
  destination.edit.touched(PUSH_EVENTS[to]);
  source.edit.changed(POP_EVENTS[from]);
  return true;
}

/** Propagates a move as `plainName` with the same arguments, less the timeout, which is the last. */
function moveBlocking(call: Call, blocking: Blocking, from: End, to: End, plainName: string): void {
  const { args } = call;
  const timeoutAt = args.count - 1;
  const deadlineMs = deadlineFromSeconds(call, timeoutAt);
  if (tryMove(call, from, to)) {
    if (call.isPropagating) call.propagate([plainName, ...args.range(1, timeoutAt)]);
  } else if (call.isNested) {
    call.reply.null();
  } else {
    const keys = [args.bytes(1)];
    blocking.waitForKeys(call, { keys, type: ListValue.type, deadlineMs, onTimeout: (reply) => reply.nullArray() });
  }
}

export const listPopCommands = family(LIST_TRAITS, [
  {
    name: 'lpop',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey(...POPPED),
    since: '1.0.0',
    syntax: 'key [count]',
    summary: 'Takes elements from the head of a list.',
    run: (call) => pop(call, End.Head),
  },
  {
    name: 'rpop',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey(...POPPED),
    since: '1.0.0',
    syntax: 'key [count]',
    summary: 'Takes elements from the tail of a list.',
    run: (call) => pop(call, End.Tail),
  },
  {
    name: 'lmpop',
    arity: -4,
    flags: Flag.Write | Flag.Brief,
    keys: [countedKeys(1, ...POPPED)],
    since: '7.0.0',
    syntax: 'numkeys key [key ...] <LEFT | RIGHT> [COUNT count]',
    summary: 'Takes elements from one end of the first of several lists that exists.',
    run: (call) => popFromFirst(call, readListMultiPop(call, 1)),
  },
  {
    name: 'lmove',
    arity: 5,
    flags: MOVE,
    keys: MOVE_KEYS,
    since: '6.2.0',
    syntax: 'source destination <LEFT | RIGHT> <LEFT | RIGHT>',
    summary: 'Moves an element from an end of one list to an end of another, or of the same.',
    run(call) {
      if (!tryMove(call, readEnd(call.args, 3), readEnd(call.args, 4))) call.reply.null();
    },
  },
  {
    name: 'rpoplpush',
    arity: 3,
    flags: MOVE,
    keys: MOVE_KEYS,
    since: '1.2.0',
    syntax: 'source destination',
    summary: 'Moves an element from the tail of one list to the head of another, or of the same.',
    run(call) {
      if (!tryMove(call, End.Tail, End.Head)) call.reply.null();
    },
  },
]);

export function blockingListCommands(blocking: Blocking): Family {
  return family(LIST_TRAITS, [
    {
      name: 'blpop',
      arity: -3,
      flags: Flag.Write | Flag.Blocking,
      keys: [keysFrom(1, { lastKey: -2 }, ...POPPED)],
      since: '2.0.0',
      syntax: 'key [key ...] timeout',
      summary: 'Takes the head of the first of several lists that exists, and waits for one if none does.',
      run: (call) => popBlocking(call, blocking, End.Head),
    },
    {
      name: 'brpop',
      arity: -3,
      flags: Flag.Write | Flag.Blocking,
      keys: [keysFrom(1, { lastKey: -2 }, ...POPPED)],
      since: '2.0.0',
      syntax: 'key [key ...] timeout',
      summary: 'Takes the tail of the first of several lists that exists, and waits for one if none does.',
      run: (call) => popBlocking(call, blocking, End.Tail),
    },
    {
      name: 'blmpop',
      arity: -5,
      flags: Flag.Write | Flag.Blocking,
      keys: [countedKeys(2, ...POPPED)],
      since: '7.0.0',
      syntax: 'timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]',
      summary: 'Like LMPOP, but waits for one of the lists if none exists.',
      run: (call) => popOrWait(call, blocking, 1, readListMultiPop(call, 2)),
    },
    {
      name: 'blmove',
      arity: 6,
      flags: MOVE | Flag.Blocking,
      keys: MOVE_KEYS,
      since: '6.2.0',
      syntax: 'source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout',
      summary: 'Like LMOVE, but waits for the source if it does not exist.',
      run: (call) => moveBlocking(call, blocking, readEnd(call.args, 3), readEnd(call.args, 4), 'LMOVE'),
    },
    {
      name: 'brpoplpush',
      arity: 4,
      flags: MOVE | Flag.Blocking,
      keys: MOVE_KEYS,
      since: '2.2.0',
      syntax: 'source destination timeout',
      summary: 'Like RPOPLPUSH, but waits for the source if it does not exist.',
      run: (call) => moveBlocking(call, blocking, End.Tail, End.Head, 'RPOPLPUSH'),
    },
  ]);
}
