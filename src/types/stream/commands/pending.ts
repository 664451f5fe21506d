/** The commands that read and change a group's pending list. */

import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { flag, Options, parsed } from '../../../core/command/options.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import { addSaturating, INT64_MAX } from '../../../numbers/int64.ts';
import type { PendingEntry } from '../capture.ts';
import { NEVER } from '../capture.ts';
import type { Entry } from '../entries.ts';
import { type Group, inNameOrder } from '../group.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { consumeStream, consumeValue, countQuietly, noKeyOrGroup, readWithGroups, whole } from './access.ts';
import { Delivery } from './delivery.ts';
import { replyEntry, replyId } from './entry-replies.ts';
import { parseId, readIds, toEndId, toId, toStartId } from './ids.ts';

const BAD_CLAIM_IDLE = new CommandError('ERR Invalid min-idle-time argument for XCLAIM');
const BAD_AUTOCLAIM_IDLE = new CommandError('ERR Invalid min-idle-time argument for XAUTOCLAIM');
const BAD_COUNT = new CommandError('ERR COUNT must be > 0');

const AUTOCLAIM_DEFAULT_COUNT = 100;
const AUTOCLAIM_MAX_COUNT = INT64_MAX / 16n;
/** XAUTOCLAIM looks at no more than this many pending entries for each one that it may claim. */
const AUTOCLAIM_ATTEMPTS = 10;

/** For a command whose arguments start with a key and a group's name. */
export function requireBoth(args: Args, stream: Stream | undefined): { stream: Stream; group: Group } {
  const group = stream?.groups.get(args.text(2));
  if (stream === undefined || group === undefined) throw noKeyOrGroup(args.bytes(1), args.bytes(2));
  return { stream, group };
}

function isIdleFor(minIdleMs: number, { deliveredMs, isReleased }: PendingEntry, nowMs: number): boolean {
  return minIdleMs <= 0 || isReleased || nowMs - deliveredMs >= minIdleMs;
}

function acknowledge(call: Call): void {
  const { db, args, reply } = call;
  const value = consumeValue(db, args.bytes(1));
  const group = value?.stream.groups.get(args.text(2));
  let count = 0;
  if (group !== undefined) for (const id of readIds(args, 3)) count += Number(group.acknowledge(id));
  if (value !== undefined) value.edit.isIdle = count === 0;
  countQuietly(call, count);
  reply.integer(count);
}

function summarizePending({ db, args, reply }: Call): void {
  const { group } = requireBoth(args, readWithGroups(db, args.bytes(1)));
  const shares = inNameOrder(group.consumers)
    .filter(({ pendingCount }) => pendingCount > 0)
    .map(({ name, pendingCount }) => [name, String(pendingCount)]);
  reply.array(4);
  reply.integer(group.pendingCount);
  reply.bulkOrNull(group.firstPendingId?.toText());
  reply.bulkOrNull(group.lastPendingId?.toText());
  if (group.pendingCount === 0) reply.nullArray();
  else reply.value(shares);
}

function listPending({ db, args, reply, nowMs }: Call): void {
  if (args.count < 6 || args.count > 9) throw SYNTAX_ERROR;
  const hasIdle = args.is(3, 'idle');
  const minIdleMs = hasIdle ? args.integer(4) : 0;
  const at = hasIdle ? 5 : 3;
  if (at + 2 >= args.count) throw SYNTAX_ERROR;
  const count = args.integer(at + 2);
  const start = toStartId(args.bytes(at));
  const end = toEndId(args.bytes(at + 1));
  const { group } = requireBoth(args, readWithGroups(db, args.bytes(1)));
  const hasConsumer = at + 3 < args.count;
  const consumer = hasConsumer ? group.consumers.get(args.text(at + 3)) : undefined;
  const finish = reply.begin('array');
  let length = 0;
  const show = (entry: PendingEntry): boolean => {
    if (entry.id.isAfter(end)) return false;
    if (!isIdleFor(minIdleMs, entry, nowMs)) return true;
    reply.array(4);
    replyId(reply, entry.id);
    reply.text(entry.consumerName);
    reply.integer(entry.isReleased ? NEVER : Math.max(nowMs - entry.deliveredMs, 0));
    reply.integer(entry.deliveryCount);
    return ++length < count;
  };
  if (count > 0 && (consumer !== undefined || !hasConsumer)) group.forEachPending(start, consumer, show);
  finish(length);
}

function claimInteger(name: string) {
  const error = new CommandError(`ERR Invalid ${name} option argument for XCLAIM`);
  return parsed((args, at) => ({ value: args.int64(at, error), at }));
}

const CLAIM_OPTIONS = new Options(
  {
    force: flag(),
    justid: flag(),
    idle: claimInteger('IDLE'),
    time: claimInteger('TIME'),
    retrycount: claimInteger('RETRYCOUNT'),
    lastid: parsed((args, at) => toId(args.bytes(at))),
  },
  { unknown: (args, at) => new CommandError(`ERR Unrecognized XCLAIM option '${whole(args.bytes(at))}'`) },
);

/** The later of IDLE and TIME counts. A time that makes no sense is taken as now, since clients' clocks may be off. */
function deliveryTime({ idle, time }: ReturnType<typeof CLAIM_OPTIONS.read>, nowMs: number): number {
  const statedMs =
    idle !== undefined && idle.at > (time?.at ?? 0) ? nowMs - Number(idle.value) : Number(time?.value ?? nowMs);
  return statedMs < 0 || statedMs > nowMs ? nowMs : statedMs;
}

function replyClaimed(reply: Reply, entry: Entry, isIdOnly: boolean | undefined): void {
  if (isIdOnly) replyId(reply, entry.id);
  else replyEntry(reply, entry);
}

function claim(call: Call, blocking: Blocking): void {
  const { db, args, reply, nowMs } = call;
  const { stream, group } = requireBoth(args, consumeStream(db, args.bytes(1)));
  const minIdleMs = args.integer(4, BAD_CLAIM_IDLE);
  let optionsAt = 5;
  while (optionsAt < args.count && parseId(args.bytes(optionsAt)) !== undefined) optionsAt++;
  const options = CLAIM_OPTIONS.read(args, optionsAt);
  const { force, justid, retrycount, lastid = StreamId.MIN } = options;

  const delivery = new Delivery(call, args.bytes(1), group, args.text(3));
  const hasMoved = delivery.raiseLastId(lastid);
  const finish = reply.begin('array');
  let claimedCount = 0;
  let droppedCount = 0;
  for (const id of readIds(args, 5, optionsAt)) {
    const pending = group.findPending(id);
    const entry = stream.entries.find(id);
    if (pending !== undefined && entry === undefined) {
      delivery.drop(pending);
      droppedCount++;
    } else if (entry !== undefined && (pending !== undefined ? isIdleFor(minIdleMs, pending, nowMs) : force)) {
      const earlierCount = pending?.deliveryCount ?? 1;
      const counted = justid ? earlierCount : addSaturating(earlierCount);
      delivery.assign(
        id,
        deliveryTime(options, nowMs),
        retrycount !== undefined && retrycount.value >= 0 ? retrycount.value : counted,
      );
      replyClaimed(reply, entry, justid);
      claimedCount++;
    }
  }
  finish(claimedCount);
  countQuietly(call, claimedCount + droppedCount || Number(hasMoved));
  if (claimedCount > 0 && group.isClaimedByIdleness) blocking.signal(db, args.bytes(1));
  delivery.finish();
}

const AUTOCLAIM_OPTIONS = new Options({
  count: parsed((args, at) => args.integerBetween(at, 1, AUTOCLAIM_MAX_COUNT, BAD_COUNT)),
  justid: flag(),
});

function autoClaim(call: Call): void {
  const { db, args, reply, nowMs } = call;
  const minIdleMs = args.integer(4, BAD_AUTOCLAIM_IDLE);
  const start = toStartId(args.bytes(5));
  const { count = AUTOCLAIM_DEFAULT_COUNT, justid } = AUTOCLAIM_OPTIONS.read(args, 6);
  const { stream, group } = requireBoth(args, consumeStream(db, args.bytes(1)));

  const delivery = new Delivery(call, args.bytes(1), group, args.text(3));
  const claimed: StreamId[] = [];
  const dropped: StreamId[] = [];
  let attemptsLeft = count * AUTOCLAIM_ATTEMPTS;
  let nextStart = StreamId.MIN;
  let entry: Entry | undefined;
  for (const pending of group.pendingFrom(start)) {
    if (attemptsLeft-- === 0 || claimed.length + dropped.length === count) {
      nextStart = pending.id;
      break;
    }
    entry = stream.entries.find(pending.id, entry);
    if (entry === undefined) {
      delivery.drop(pending);
      dropped.push(pending.id);
    } else if (isIdleFor(minIdleMs, pending, nowMs)) {
      delivery.assign(pending.id, nowMs, justid ? pending.deliveryCount : addSaturating(pending.deliveryCount));
      claimed.push(pending.id);
    }
  }
  countQuietly(call, claimed.length + dropped.length);
  delivery.finish();

  reply.array(3);
  replyId(reply, nextStart);
  reply.array(claimed.length);
  for (const id of claimed) {
    entry = stream.entries.find(id, entry);
    replyClaimed(reply, entry as Entry, justid);
  }
  reply.value(dropped.map(String));
}

export const pendingCommands = (blocking: Blocking): Declaration[] => [
  {
    name: 'xack',
    arity: -4,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    since: '5.0.0',
    syntax: 'key group id [id ...]',
    summary: "Takes entries off a group's pending list, and counts those that were on it.",
    run: acknowledge,
  },
  {
    name: 'xpending',
    arity: -3,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    tips: ['nondeterministic_output'],
    since: '5.0.0',
    syntax: 'key group [[IDLE min-idle-time] start end count [consumer]]',
    summary: 'Sums up, or lists, the entries that a group has read but not acknowledged.',
    run: (call) => (call.args.count === 3 ? summarizePending(call) : listPending(call)),
  },
  {
    name: 'xclaim',
    arity: -6,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update'),
    tips: ['nondeterministic_output'],
    since: '5.0.0',
    syntax:
      'key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] ' +
      '[FORCE] [JUSTID] [LASTID lastid]',
    summary: 'Hands pending entries that have been idle long enough to a consumer, by id.',
    run: (call) => claim(call, blocking),
  },
  {
    name: 'xautoclaim',
    arity: -6,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    tips: ['nondeterministic_output'],
    since: '6.2.0',
    syntax: 'key group consumer min-idle-time start [COUNT count] [JUSTID]',
    summary: 'Scans a pending list, and hands the entries that have been idle long enough to a consumer.',
    run: autoClaim,
  },
];
