/** What an operator can learn of a node's state and its links. */

import { crc16 } from '../../bytes/hash-slot.ts';
import { Flag } from '../../core/command/command.ts';
import type { DebugSubcommand } from '../../core/command/debug-table.ts';
import { CommandError, echoed, subcommandSyntaxError } from '../../core/command/errors.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import { MessageType, NodeFlag } from '../bus/message.ts';
import type { Member } from '../member/member.ts';
import type { ClusterNode, Link } from '../member/node.ts';
import type { Migrations } from '../migration/migrations.ts';
import { type ClusterDeclaration, IN_ANY_STATE, nodeAt, VARYING } from './subcommand.ts';

type Field = readonly [name: string, value: string | number];

const TYPE_NAMES = new Map([
  [MessageType.Ping, 'ping'],
  [MessageType.Pong, 'pong'],
  [MessageType.Meet, 'meet'],
  [MessageType.Fail, 'fail'],
  [MessageType.Publish, 'publish'],
  [MessageType.VoteRequest, 'auth-req'],
  [MessageType.Vote, 'auth-ack'],
  [MessageType.Update, 'update'],
  [MessageType.PauseRequest, 'mfstart'],
  [MessageType.ShardPublish, 'publishshard'],
]);

function trafficFields(counts: ReadonlyMap<MessageType, number>, verb: string): Field[] {
  const byType = [...TYPE_NAMES].map(
    ([type, name]): Field => [`cluster_stats_messages_${name}_${verb}`, counts.get(type) ?? 0],
  );
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  return [...byType.filter(([, count]) => count !== 0), [`cluster_stats_messages_${verb}`, total]];
}

function infoFields({ view, health, links }: Member): Field[] {
  const countSlots = (isCounted: (node: ClusterNode) => boolean): number =>
    view.nodes.filter(isCounted).reduce((total, node) => total + node.slotCount, 0);
  return [
    ['cluster_state', health.isUp ? 'ok' : 'fail'],
    ['cluster_slots_assigned', view.slots.assignedCount],
    ['cluster_slots_ok', countSlots((node) => node.isReachable)],
    ['cluster_slots_pfail', countSlots((node) => node.has(NodeFlag.Suspected))],
    ['cluster_slots_fail', countSlots((node) => node.isFailed)],
    ['cluster_known_nodes', view.nodes.length],
    ['cluster_size', view.voters.length],
    ['cluster_current_epoch', view.currentEpoch],
    ['cluster_my_epoch', view.myself.leader.configEpoch],
    ...trafficFields(links.sentCounts, 'sent'),
    ...trafficFields(links.receivedCounts, 'received'),
    ['total_cluster_links_buffer_limit_exceeded', links.overflowCount],
  ];
}

function migrationFields({ current, transit }: Migrations): Field[] {
  const { trims, isTrimming } = transit;
  return Object.entries({
    active_tasks: Number(current !== undefined),
    active_trim_running: Number(isTrimming),
    active_trim_current_job_keys: trims.keyCount,
    active_trim_current_job_trimmed: trims.deletedCount,
    stats_active_trim_started: trims.started,
    stats_active_trim_completed: trims.completed,
    stats_active_trim_cancelled: trims.cancelled,
  }).map(([name, value]) => [`cluster_slot_migration_${name}`, value]);
}

function describeLink({ id }: ClusterNode, { isInbound, createdMs, connection: { backlogBytes } }: Link): ReplyValue {
  return {
    direction: isInbound ? 'from' : 'to',
    node: id,
    'create-time': createdMs,
    events: backlogBytes > 0 ? 'rw' : 'r',
    'send-buffer-allocated': backlogBytes,
    'send-buffer-used': backlogBytes,
  };
}

export const diagnosticCommands: ClusterDeclaration[] = [
  {
    name: 'cluster|info',
    arity: 2,
    flags: IN_ANY_STATE,
    tips: VARYING,
    since: '3.0.0',
    syntax: '',
    summary: "Gives the cluster's state as this node sees it, and counts of messages on the bus.",
    run({ reply }, { member, migrations }) {
      const lines = [...infoFields(member), ...migrationFields(migrations)].map(
        ([name, value]) => `${name}:${value}\r\n`,
      );
      reply.verbatim(lines.join(''));
    },
  },
  {
    name: 'cluster|links',
    arity: 2,
    flags: IN_ANY_STATE,
    tips: VARYING,
    since: '7.0.0',
    syntax: '',
    summary: "Lists this node's connections to and from other nodes.",
    run({ reply }, { member }) {
      const linksOf = (node: ClusterNode): ReplyValue[] =>
        [node.outbound, node.inbound].flatMap((link) => (link ? [describeLink(node, link)] : []));
      reply.value(member.view.nodes.flatMap(linksOf));
    },
  },
  {
    name: 'cluster|count-failure-reports',
    arity: 3,
    flags: Flag.Admin | IN_ANY_STATE,
    tips: VARYING,
    since: '3.0.0',
    syntax: 'node-id',
    summary: 'Counts the other masters that have lately called a node unreachable.',
    run: ({ args, reply }, { member }) => reply.integer(member.detector.countReports(nodeAt(args, 2, member))),
  },
];

export function clusterDebugTools(member: Member): DebugSubcommand[] {
  const { links } = member;
  return [
    {
      name: 'internal_secret',
      arity: 2,
      syntax: '',
      summary: "Gives a checksum of the cluster's secret, which shows whether two nodes agree on it.",
      run({ reply }) {
        const secret = Buffer.from(member.gossip.secret, 'latin1');
        reply.integer(crc16(secret, 0, secret.length));
      },
    },
    {
      name: 'drop-cluster-packet-filter',
      arity: 3,
      syntax: 'packet-type',
      summary: 'Ignores the bus packets of one type; with -1, of none; with -2, of all.',
      run({ args, reply }) {
        links.droppedType = args.integer(2);
        reply.ok();
      },
    },
    {
      name: 'close-cluster-link-on-packet-drop',
      arity: 3,
      syntax: '<0 | 1>',
      summary: 'With 1, a link is closed when a packet on it is ignored.',
      run({ args, reply }) {
        links.closesOnDrop = args.integer(2) !== 0;
        reply.ok();
      },
    },
    {
      name: 'clusterlink',
      arity: 5,
      syntax: 'KILL <TO | FROM | ALL> node-id',
      summary: 'Closes links of the bus.',
      run({ args, reply }) {
        if (!args.is(2, 'kill')) throw subcommandSyntaxError(args);
        const node = nodeAt(args, 4, member);
        const direction = args.word(3);
        if (!['to', 'from', 'all'].includes(direction)) {
          throw new CommandError(`ERR Unknown direction ${echoed(args.bytes(3))}`);
        }
        if (direction !== 'from') links.close(node.outbound);
        if (direction !== 'to') links.close(node.inbound);
        reply.ok();
      },
    },
  ];
}
