/** The subcommands from which clients learn who serves what. */
import type { Client } from '../../core/clients/client.ts';
import { Flag } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import { NodeFlag } from '../bus/message.ts';
import type { ClusterNode } from '../member/node.ts';
import { describeNode } from '../member/nodes-file.ts';
import { type Cluster, type ClusterDeclaration, IN_ANY_STATE, nodeAt, VARYING } from './subcommand.ts';

function offsetOf(node: ClusterNode, { host }: Cluster): number {
  return node.has(NodeFlag.Myself) ? host.offset : node.offset;
}

function healthOf(node: ClusterNode, cluster: Cluster): 'fail' | 'loading' | 'online' {
  if (node.isFailed) return 'fail';
  return node.isReplica && offsetOf(node, cluster) === 0 ? 'loading' : 'online';
}

function lineOf(node: ClusterNode, client: Client, { member, endpoints }: Cluster): string {
  return describeNode(member.view, node, endpoints.portFor(client, node), node.hostname ? [node.hostname] : []);
}

/** The preferred endpoint comes first, and the other ways to name the node last. */
function slotsEntryOf(node: ClusterNode, client: Client, { member, endpoints }: Cluster): ReplyValue {
  const type = member.environment.config.get('cluster-preferred-endpoint-type');
  const others = new Map<string, string>();
  if (type !== 'ip') others.set('ip', node.address.ip);
  if (type !== 'hostname' && node.hostname) others.set('hostname', node.hostname);
  return [
    type === 'unknown-endpoint' ? null : endpoints.hostOf(node),
    endpoints.portFor(client, node),
    node.id,
    others,
  ];
}

function describeSlots(client: Client, cluster: Cluster): ReplyValue {
  const { nodes } = cluster.member.view;
  const rows = nodes.flatMap((owner) => {
    const servers = [owner, ...owner.replicas.filter((replica) => healthOf(replica, cluster) === 'online')];
    const entries = servers.map((node) => slotsEntryOf(node, client, cluster));
    return owner.slots.ranges.map((range) => ({ range, entries }));
  });
  return rows.sort((a, b) => a.range[0] - b.range[0]).map(({ range, entries }) => [...range, ...entries]);
}

function shardsEntryOf(node: ClusterNode, cluster: Cluster): ReplyValue {
  const { endpoints } = cluster;
  const { id, address, hostname } = node;
  const [port, tlsPort] = [endpoints.portOf(address, false), endpoints.portOf(address, true)];
  return {
    id,
    ...(port ? { port } : {}),
    ...(tlsPort ? { 'tls-port': tlsPort } : {}),
    ip: address.ip,
    endpoint: endpoints.hostOf(node),
    ...(hostname ? { hostname } : {}),
    role: node.isReplica ? 'replica' : 'master',
    'replication-offset': offsetOf(node, cluster),
    health: healthOf(node, cluster),
  };
}

function describeShards(cluster: Cluster): ReplyValue {
  const { nodes } = cluster.member.view;
  const shards = new Map<string, ClusterNode[]>();
  for (const node of nodes) {
    if (!node.has(NodeFlag.Handshake)) shards.set(node.shardId, [...(shards.get(node.shardId) ?? []), node]);
  }
  return [...shards.values()].map((members) => ({
    slots: members.flatMap((node) => node.slots.ranges.flat()),
    nodes: members.map((node) => shardsEntryOf(node, cluster)),
  }));
}

const REPORT = { arity: 2, flags: IN_ANY_STATE, tips: VARYING, syntax: '' };

const listReplicas: Omit<ClusterDeclaration, 'name' | 'since'> = {
  arity: 3,
  flags: Flag.Admin | IN_ANY_STATE,
  tips: VARYING,
  syntax: 'node-id',
  summary: "Lists a master's replicas, each as a line of CLUSTER NODES.",
  run({ args, client, reply }, cluster) {
    const master = nodeAt(args, 2, cluster.member);
    if (master.isReplica) throw new CommandError('ERR The specified node is not a master');
    reply.value(master.replicas.map((replica) => lineOf(replica, client, cluster)));
  },
};

export const topologyCommands: ClusterDeclaration[] = [
  {
    ...REPORT,
    name: 'cluster|nodes',
    since: '3.0.0',
    summary: 'Describes every node, each in one line.',
    run({ client, reply }, cluster) {
      reply.verbatim(cluster.member.view.nodes.map((node) => `${lineOf(node, client, cluster)}\n`).join(''));
    },
  },
  {
    ...REPORT,
    name: 'cluster|slots',
    since: '3.0.0',
    summary: 'Lists the ranges of slots, each with its master and its working replicas.',
    run: ({ client, reply }, cluster) => reply.value(describeSlots(client, cluster)),
  },
  {
    ...REPORT,
    name: 'cluster|shards',
    since: '7.0.0',
    summary: 'Lists the shards, each with its slots and its nodes.',
    run: ({ reply }, cluster) => reply.value(describeShards(cluster)),
  },
  { ...listReplicas, name: 'cluster|replicas', since: '5.0.0' },
  { ...listReplicas, name: 'cluster|slaves', since: '3.0.0' },
  {
    ...REPORT,
    name: 'cluster|myid',
    tips: [],
    since: '3.0.0',
    summary: "Gives this node's id.",
    run: ({ reply }, { member }) => reply.text(member.view.myself.id),
  },
  {
    ...REPORT,
    name: 'cluster|myshardid',
    since: '7.2.0',
    summary: "Gives the id of this node's shard.",
    run: ({ reply }, { member }) => reply.text(member.view.myself.shardId),
  },
];
