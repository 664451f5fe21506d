/** XINFO. */

import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { helpFor } from '../../../core/command/command-table.ts';
import { NO_SUCH_KEY, subcommandSyntaxError } from '../../../core/command/errors.ts';
import { keyAt } from '../../../core/command/key-specs.ts';
import type { Reply, ReplyValue } from '../../../core/command/reply.ts';
import { NEVER, type PendingEntry, UNKNOWN } from '../capture.ts';
import type { Entry } from '../entries.ts';
import { type Consumer, type Group, inNameOrder } from '../group.ts';
import type { Idempotence } from '../producers.ts';
import type { Stream } from '../stream.ts';
import { StreamId } from '../stream-id.ts';
import { readWithGroups, requireGroup } from './access.ts';
import { NO_LIMIT, replyEntry, replyId, replyRange } from './entry-replies.ts';

type Fields = Record<string, ReplyValue>;

const DEFAULT_FULL_COUNT = 10;
const [NAME, PENDING, IDLE, INACTIVE] = ['name', 'pending', 'idle', 'inactive'].map(Slice.of);

function describeIdempotence({
  durationSeconds,
  maxCount,
  producers,
  addedCount,
  duplicateCount,
}: Idempotence): Fields {
  return {
    'idmp-duration': durationSeconds,
    'idmp-maxsize': maxCount,
    'pids-tracked': producers?.byName.size ?? 0,
    'iids-tracked': producers?.recordCount ?? 0,
    'iids-added': addedCount,
    'iids-duplicates': duplicateCount,
  };
}

function requireStream({ db, args }: Call): Stream {
  const stream = readWithGroups(db, args.bytes(2));
  if (stream === undefined) throw NO_SUCH_KEY;
  return stream;
}

function describeId(id: StreamId): ReplyValue {
  return (reply) => replyId(reply, id);
}

function describeCounters(stream: Stream): Fields {
  return {
    length: stream.length,
    'radix-tree-keys': stream.nodeCount,
    // The pages of the index stand in for Redis's tree, which has a root even when it is empty.
    'radix-tree-nodes': stream.entries.nodes.pageCount + 1,
    'last-generated-id': describeId(stream.lastId),
    'max-deleted-entry-id': describeId(stream.maxDeletedId),
    'entries-added': stream.entriesAdded,
    'recorded-first-entry-id': describeId(stream.firstId),
  };
}

function describeProgress(stream: Stream, group: Group): Fields {
  return {
    'last-delivered-id': describeId(group.lastId),
    'entries-read': group.entriesRead === UNKNOWN ? null : group.entriesRead,
    lag: stream.lagOf(group) ?? null,
  };
}

/** An entry is valid only until the next is sought, so it is sought when its turn comes. */
function describeEntry(seek: () => Entry | undefined): ReplyValue {
  return (reply) => {
    const entry = seek();
    if (entry !== undefined) replyEntry(reply, entry);
    else reply.null();
  };
}

function describePending(group: Group, consumer: Consumer | undefined, count: number): ReplyValue {
  const describe = ({ id, consumerName, deliveredMs, deliveryCount }: PendingEntry): ReplyValue => [
    String(id),
    ...(consumer !== undefined ? [] : [consumerName]),
    deliveredMs,
    deliveryCount,
  ];
  return (reply) => {
    let left = Math.min(count, (consumer ?? group).pendingCount);
    reply.array(left);
    group.forEachPending(StreamId.MIN, consumer, (entry) => left-- > 0 && reply.value(describe(entry)));
  };
}

function describeGroupFully(stream: Stream, group: Group, count: number): Fields {
  return {
    name: group.name,
    ...describeProgress(stream, group),
    'pel-count': group.pendingCount,
    'nacked-count': group.releasedCount,
    pending: describePending(group, undefined, count),
    consumers: inNameOrder(group.consumers).map((consumer) => ({
      name: consumer.name,
      'seen-time': consumer.seenMs,
      'active-time': consumer.activeMs,
      'pel-count': consumer.pendingCount,
      pending: describePending(group, consumer, count),
    })),
  };
}

function readFullCount(args: Args): number {
  const hasCount = args.count === 6 && args.is(4, 'count');
  if (!args.is(3, 'full') || !(hasCount || args.count === 4)) throw subcommandSyntaxError(args);
  const count = hasCount ? args.integer(5) : DEFAULT_FULL_COUNT;
  return count < 0 ? DEFAULT_FULL_COUNT : count || NO_LIMIT;
}

function describeFully(stream: Stream, count: number): Fields {
  return {
    entries: (reply) => replyRange(reply, stream, { start: StreamId.MIN, end: StreamId.MAX, count, isReversed: false }),
    groups: inNameOrder(stream.groups).map((group) => describeGroupFully(stream, group, count)),
  };
}

function describeBriefly({ groups, entries }: Stream): Fields {
  return {
    groups: groups.size,
    'first-entry': describeEntry(() => entries.first()),
    'last-entry': describeEntry(() => entries.last()),
  };
}

/** By hand, since `Reply.fields` would take a tenth of the command's time. */
function replyWithConsumer(reply: Reply, { name, pendingCount, seenMs, activeMs }: Consumer, nowMs: number): void {
  reply.map(4);
  reply.bulk(NAME);
  reply.text(name);
  reply.bulk(PENDING);
  reply.integer(pendingCount);
  reply.bulk(IDLE);
  reply.integer(Math.max(nowMs - seenMs, 0));
  reply.bulk(INACTIVE);
  reply.integer(activeMs === NEVER ? NEVER : nowMs - activeMs);
}

const READ_KEY = [keyAt(2, 'RO', 'access')];

export const informationCommands: Declaration[] = [
  {
    name: 'xinfo',
    arity: -2,
    flags: Flag.None,
    categories: [],
    since: '5.0.0',
    syntax: '',
    summary: 'Describes streams, their groups and their consumers.',
  },
  {
    name: 'xinfo|stream',
    arity: -3,
    flags: Flag.Readonly,
    keys: READ_KEY,
    since: '5.0.0',
    syntax: 'key [FULL [COUNT count]]',
    summary: "Gives a stream's counters, and with FULL its entries, groups and pending lists.",
    run(call) {
      const { args, reply } = call;
      const stream = requireStream(call);
      const details = args.count === 3 ? describeBriefly(stream) : describeFully(stream, readFullCount(args));
      reply.fields(describeCounters(stream), describeIdempotence(stream.idempotence), details);
    },
  },
  {
    name: 'xinfo|groups',
    arity: 3,
    flags: Flag.Readonly,
    keys: READ_KEY,
    since: '5.0.0',
    syntax: 'key',
    summary: "Lists a stream's groups, with how far each has read.",
    run(call) {
      const stream = requireStream(call);
      call.reply.array(stream.groups.size);
      for (const group of inNameOrder(stream.groups)) {
        const { name, consumers, pendingCount } = group;
        call.reply.fields({ name, consumers: consumers.size, pending: pendingCount }, describeProgress(stream, group));
      }
    },
  },
  {
    name: 'xinfo|consumers',
    arity: 4,
    flags: Flag.Readonly,
    keys: READ_KEY,
    tips: ['nondeterministic_output'],
    since: '5.0.0',
    syntax: 'key group',
    summary: "Lists a group's consumers, with how long each has been idle.",
    run(call) {
      const { reply, nowMs } = call;
      const { consumers } = requireGroup(call, requireStream(call));
      reply.array(consumers.size);
      for (const consumer of inNameOrder(consumers)) replyWithConsumer(reply, consumer, nowMs);
    },
  },
  helpFor('xinfo', '5.0.0'),
];
