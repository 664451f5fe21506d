/** XREAD and XREADGROUP. */

import type { Slice } from '../../../bytes/slice.ts';
import { Args, toText } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { type KeyPosition, keysAfter } from '../../../core/command/key-specs.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import { deadlineFromMilliseconds } from '../../../core/execution/timeouts.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { addSaturating } from '../../../numbers/int64.ts';
import type { PendingEntry } from '../capture.ts';
import type { Entry } from '../entries.ts';
import type { Consumer, Group } from '../group.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { StreamValue } from '../stream-value.ts';
import { consumeStream, countQuietly, noKeyOrGroup, readStream, requireRoom } from './access.ts';
import type { Alarm } from './claiming.ts';
import { earliestDeliveryMs, findIdle, replyClaimedEntry } from './claiming.ts';
import { Delivery } from './delivery.ts';
import { NO_LIMIT, replyEntry, replyId, replyRange } from './entry-replies.ts';
import { toId } from './ids.ts';

const MISSING_GROUP = new CommandError('ERR Missing GROUP option for XREADGROUP');
const NEW_WITHOUT_GROUP = new CommandError(
  'ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.',
);

const BAD_MIN_IDLE = new CommandError('ERR min-idle-time is not an integer or out of range');
const NEGATIVE_MIN_IDLE = new CommandError('ERR min-idle-time must be a positive integer');

function needsGroup(option: string): CommandError {
  return new CommandError(`ERR The ${option} option is only supported by XREADGROUP. You called XREAD instead.`);
}

function meaninglessInGroup(id: Slice): CommandError {
  return new CommandError(
    `ERR The ${id} ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by ` +
      `specifying a proper ID, or use the > ID to get new messages. The ${id} ID would just return an empty result set.`,
  );
}

function unbalanced({ command }: Call, isGroup: boolean): CommandError {
  const choices = isGroup ? "ID or '>'" : "ID, '+', or '$'";
  return new CommandError(
    `ERR Unbalanced '${command.name}' list of streams: for each stream key an ${choices} must be specified.`,
  );
}

/** The arguments. They are read by hand, since the keys follow a keyword that ends the options. */
class Request {
  count = NO_LIMIT;
  /** Undefined without BLOCK. */
  deadlineMs: number | undefined = undefined;
  /** The index of the group's name, which the consumer's follows. */
  groupAt = 0;
  needsAcknowledging = true;
  /** Undefined without CLAIM. */
  minIdleMs: number | undefined = undefined;
  readonly keys: Slice[];
  readonly idsAt: number;

  constructor(call: Call, isGroup: boolean) {
    const { args } = call;
    let at = 1;
    while (!args.is(at, 'streams') || at + 1 === args.count) at += this.readOption(call, at, isGroup);
    const keysAt = at + 1;
    if ((args.count - keysAt) % 2 === 1) throw unbalanced(call, isGroup);
    if (isGroup && this.groupAt === 0) throw MISSING_GROUP;
    this.idsAt = (keysAt + args.count) / 2;
    this.keys = args.range(keysAt, this.idsAt);
  }

  /** Returns how many arguments it took. */
  private readOption(call: Call, at: number, isGroup: boolean): number {
    const { args } = call;
    const valueCount = args.count - at - 1;
    if (valueCount >= 1 && args.is(at, 'block')) {
      this.deadlineMs = deadlineFromMilliseconds(call, at + 1);
      return 2;
    }
    if (valueCount >= 1 && args.is(at, 'count')) {
      this.count = Math.max(args.integer(at + 1), 0) || NO_LIMIT;
      return 2;
    }
    if (valueCount >= 1 && args.is(at, 'claim')) {
      if (!isGroup) throw needsGroup('CLAIM');
      this.minIdleMs = args.integer(at + 1, BAD_MIN_IDLE);
      if (this.minIdleMs < 0) throw NEGATIVE_MIN_IDLE;
      return 2;
    }
    if (valueCount >= 2 && args.is(at, 'group')) {
      if (!isGroup) throw needsGroup('GROUP');
      this.groupAt = at + 1;
      return 3;
    }
    if (!args.is(at, 'noack')) throw SYNTAX_ERROR;
    if (!isGroup) throw needsGroup('NOACK');
    this.needsAcknowledging = false;
    return 1;
  }
}

/** A group or a consumer may itself be named STREAMS, so the keys cannot be found by that word alone. */
function findKeys(args: Args): KeyPosition[] | undefined {
  let at = 1;
  while (!args.is(at, 'streams')) {
    if (args.is(at, 'group')) at += 3;
    else if (args.is(at, 'block') || args.is(at, 'count') || args.is(at, 'claim')) at += 2;
    else if (args.is(at, 'noack')) at++;
    else return undefined;
  }
  const length = (args.count - at - 1) / 2;
  if (length === 0 || !Number.isInteger(length)) return undefined;
  return Array.from({ length }, (_, index) => ({ index: at + 1 + index, flags: ['RO', 'access'] }));
}

/** The reply: the entries of each stream that has any to give, by its key. */
class Results {
  private count = 0;
  private end: ((length: number) => void) | undefined = undefined;

  constructor(private readonly reply: Reply) {}

  /** The stream's entries must follow. */
  add(key: Slice): void {
    const { reply } = this;
    this.end ??= reply.begin(reply.protocol === 2 ? 'array' : 'map');
    this.count++;
    if (reply.protocol === 2) reply.array(2);
    reply.bulk(key);
  }

  /** Returns whether anything has been replied. */
  finish(): boolean {
    this.end?.(this.count);
    return this.count > 0;
  }
}

function replyNothing(reply: Reply): void {
  reply.nullArray();
}

/** The id after which XREAD starts. */
function resolveId(text: Slice, stream: Stream | undefined): StreamId {
  if (text.is('>')) throw NEW_WITHOUT_GROUP;
  if (text.is('$')) return stream?.lastId ?? StreamId.MIN;
  if (text.is('+')) return stream?.entries.last()?.id.previous() ?? StreamId.MIN;
  return toId(text);
}

function read(call: Call, blocking: Blocking): void {
  const { db, args, reply } = call;
  const { keys, idsAt, count, deadlineMs } = new Request(call, false);
  const sources = keys.map((key, index) => {
    const stream = readStream(db, key);
    return { key, stream, afterId: resolveId(args.bytes(idsAt + index), stream) };
  });
  const results = new Results(reply);
  for (const { key, stream, afterId } of sources) {
    if (!stream?.hasEntryAfter(afterId)) continue;
    results.add(key);
    replyRange(reply, stream, { start: afterId.next() as StreamId, end: StreamId.MAX, count, isReversed: false });
  }
  if (results.finish()) return;
  if (deadlineMs === undefined) {
    replyNothing(reply);
    return;
  }
  // "$" means the last id as of now, not as of when the command is run again.
  const ids = sources.map(({ afterId }, index) =>
    args.is(idsAt + index, '$') ? String(afterId) : args.bytes(idsAt + index),
  );
  const fixedArgs = Args.of([...args.range(0, idsAt), ...ids]);
  blocking.waitForKeys(call, { keys, type: StreamValue.type, deadlineMs, onTimeout: replyNothing, args: fixedArgs });
}

interface GroupSource {
  readonly key: Slice;
  readonly stream: Stream;
  readonly group: Group;
  /** Where the consumer's own pending entries are to be read from; undefined for new entries. */
  readonly historyStart: StreamId | undefined;
}

function resolveGroupSource({ db }: Call, key: Slice, groupName: Slice, id: Slice): GroupSource {
  const stream = consumeStream(db, key);
  const group = stream?.groups.get(toText(groupName));
  if (stream === undefined || group === undefined)
    throw noKeyOrGroup(key, groupName, ' in XREADGROUP with GROUP option');
  if (id.is('$') || id.is('+')) throw meaninglessInGroup(id);
  return { key, stream, group, historyStart: id.is('>') ? undefined : toId(id).next() };
}

/** Hands over any claimed entries and then new ones, and returns whether there were new ones among them. */
function deliver(
  call: Call,
  source: GroupSource,
  delivery: Delivery,
  request: Request,
  claimed?: PendingEntry[],
): boolean {
  const idle = claimed ?? [];
  const { reply, nowMs } = call;
  const { stream, group } = source;
  const finish = reply.begin('array');
  for (const { id, deliveredMs, deliveryCount } of idle) {
    replyClaimedEntry(reply, stream.entries.find(id) as Entry, nowMs - deliveredMs, deliveryCount);
    delivery.assign(id, nowMs, addSaturating(deliveryCount));
  }
  const show = (entry: Entry): void => {
    if (claimed === undefined) replyEntry(reply, entry);
    else replyClaimedEntry(reply, entry, 0, 0);
    if (request.needsAcknowledging) delivery.assign(group.lastId, nowMs, 1);
  };
  const newCount = idle.length < request.count ? stream.readNew(group, request.count - idle.length, show) : 0;
  finish(idle.length + newCount);
  countQuietly(call, 1);
  return newCount > 0;
}

function deliverAgain({ reply, nowMs }: Call, source: GroupSource, consumer: Consumer, count: number): void {
  const { stream, group, historyStart } = source;
  const finish = reply.begin('array');
  let length = 0;
  let entry: Entry | undefined;
  group.forEachPending(historyStart as StreamId, consumer, ({ id, deliveryCount }) => {
    entry = stream.entries.find(id, entry);
    if (entry !== undefined) {
      replyEntry(reply, entry);
      group.assign(id, consumer, nowMs, addSaturating(deliveryCount));
    } else {
      reply.array(2);
      replyId(reply, id);
      reply.nullArray();
    }
    return ++length < count && !reply.isAbandoned;
  });
  finish(length);
}

/** Whether a blocked consumer has nothing new in a stream. It then counts as seen, as if it had asked again. */
function isUpToDate(db: Database, key: Slice, groupName: string, consumerName: string): boolean {
  const record = db.lookUp(key);
  if (record?.type !== StreamValue.type) return false;
  const { stream } = db.editFound(key, record, StreamValue);
  const group = stream.groups.get(groupName);
  const consumer = group?.consumers.get(consumerName);
  if (group === undefined || consumer === undefined || stream.hasEntryAfter(group.lastId)) return false;
  group.touch(consumer, db.context.clock.nowMs);
  return true;
}

function readAsGroup(call: Call, blocking: Blocking, alarm: Alarm): void {
  const { db, args, reply } = call;
  const request = new Request(call, true);
  const { keys, idsAt, groupAt, deadlineMs, minIdleMs } = request;
  const sources = keys.map((key, index) =>
    resolveGroupSource(call, key, args.bytes(groupAt), args.bytes(idsAt + index)),
  );
  const consumerName = args.text(groupAt + 1);
  for (const { group } of sources) requireRoom(group.consumers, consumerName);
  const results = new Results(reply);
  let claimsUntilMs = minIdleMs === undefined ? undefined : call.nowMs - minIdleMs;
  for (const source of sources) {
    const { key, stream, group, historyStart } = source;
    const delivery = new Delivery(call, key, group, consumerName);
    // As in Redis, a read of history turns CLAIM off for the streams after it too.
    if (historyStart !== undefined) claimsUntilMs = undefined;
    const idle = claimsUntilMs === undefined ? undefined : findIdle(stream, group, claimsUntilMs, request.count);
    const hasAny = Boolean(idle?.length) || (historyStart === undefined && stream.hasEntryAfter(group.lastId));
    if (hasAny || historyStart !== undefined) results.add(key);
    if (historyStart !== undefined) deliverAgain(call, source, delivery.consumer, request.count);
    const hasReadOn = hasAny && deliver(call, source, delivery, request, idle);
    delivery.finish(hasReadOn);
    // Those who wait to claim have new entries to watch.
    if (hasReadOn && group.isClaimedByIdleness) blocking.signal(db, key);
  }
  if (results.finish()) return;
  if (deadlineMs === undefined) {
    replyNothing(reply);
    return;
  }
  const wait = { keys, type: StreamValue.type, deadlineMs, onTimeout: replyNothing, wakesOnLoss: true };
  if (minIdleMs === undefined) {
    const groupName = args.text(groupAt);
    blocking.waitForKeys(call, { ...wait, staysBlocked: (key) => isUpToDate(db, key, groupName, consumerName) });
  } else {
    const sinceMs = sources.reduce(
      (ms, { stream, group }) => Math.min(ms, earliestDeliveryMs(stream, group)),
      Infinity,
    );
    const keptKeys = keys.map((key) => key.copy());
    blocking.waitForKeys(call, { ...wait, onEnd: alarm(db, keptKeys, sinceMs + minIdleMs) });
  }
}

export function readingCommands(blocking: Blocking, alarm: Alarm): Declaration[] {
  return [
    {
      name: 'xread',
      arity: -4,
      flags: Flag.Readonly | Flag.Blocking,
      keys: [keysAfter('STREAMS', { lastKey: -1, limit: 2 }, 'RO', 'access')],
      findKeys,
      since: '5.0.0',
      syntax: '[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]',
      summary: 'Gives the entries after an id in each of some streams, and can wait for the first.',
      run: (call) => read(call, blocking),
    },
    {
      name: 'xreadgroup',
      arity: -7,
      flags: Flag.Write | Flag.Blocking,
      keys: [keysAfter('STREAMS', { startFrom: 4, lastKey: -1, limit: 2 }, 'RO', 'access')],
      findKeys,
      since: '5.0.0',
      syntax:
        'GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] STREAMS key [key ...] id [id ...]',
      summary:
        'Hands a consumer entries that are new to its group, or its own pending ones again. CLAIM adds idle ones.',
      run: (call) => readAsGroup(call, blocking, alarm),
    },
  ];
}
