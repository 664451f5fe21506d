/** The commands of atomic slot migration, and those that empty a slot. */

import type { Client } from '../../core/clients/client.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Call } from '../../core/command/call.ts';
import { Flag } from '../../core/command/command.ts';
import { echoed, SYNTAX_ERROR, wrongArgumentCount } from '../../core/command/errors.ts';
import { CommandError } from '../../core/common/command-error.ts';
import type { ClusterNode } from '../member/node.ts';
import { readSlotRanges, slotAt } from '../migration/slot-ranges.ts';
import type { Task } from '../migration/task.ts';
import type { Cluster, ClusterDeclaration } from './subcommand.ts';
import { CHANGES_CLUSTER, nodeAt, VARYING } from './subcommand.ts';

const UNKNOWN_ARGUMENT = new CommandError('ERR unknown argument');
const NOT_A_NODE = new CommandError('ERR CLUSTER SYNCSLOTS subcommands are only allowed for internal clients');
/** A task's id goes into notices and the log as it is. */
const TASK_ID = /^[\w-]{1,64}$/;

/** The node that each connection of a destination has said that it comes from. */
const callers = new WeakMap<Client, ClusterNode>();

/** Reads `ID task-id` or `ALL`. */
function selection({ args, command }: Call): (task: Task) => boolean {
  const isAll = args.is(3, 'all');
  if (!isAll && !args.is(3, 'id')) throw UNKNOWN_ARGUMENT;
  if (args.count !== (isAll ? 4 : 5)) throw wrongArgumentCount(command.name);
  const id = isAll ? undefined : args.text(4);
  return (task) => isAll || task.id === id;
}

function migration(call: Call, { migrations }: Cluster): void {
  const { args, command, reply } = call;
  if (args.is(2, 'import')) {
    if (args.count % 2 === 0) throw wrongArgumentCount(command.name);
    reply.text(migrations.beginImport(readSlotRanges(args, 3)).id);
  } else if (args.is(2, 'status')) {
    reply.value(migrations.tasks.filter(selection(call)).map(({ status }) => status));
  } else if (args.is(2, 'cancel')) {
    const isChosen = selection(call);
    reply.integer(
      Number(migrations.current !== undefined && isChosen(migrations.current) && migrations.cancel('user request')),
    );
  } else {
    throw UNKNOWN_ARGUMENT;
  }
}

function configure({ args, client, reply }: Call, { member }: Cluster): void {
  for (let at = 3; at < args.count; at += 2) {
    if (args.is(at, 'node-id')) callers.set(client, nodeAt(args, at + 1, member));
    else if (!args.is(at, 'capa')) throw new CommandError(`ERR Unknown option ${echoed(args.bytes(at))}`);
  }
  reply.ok();
}

function syncSlots(call: Call, cluster: Cluster): void {
  const { args, client, command, reply } = call;
  const { migrations } = cluster;
  if (migrations.hear(client, args)) return;
  if (client.flags & (ClientFlag.Master | ClientFlag.Loader)) {
    if (client.flags & ClientFlag.Master) migrations.notices.hear(args);
    reply.ok();
  } else if (!(client.flags & ClientFlag.Node)) {
    throw NOT_A_NODE;
  } else if (args.is(2, 'conf') && args.count >= 5 && args.count % 2 === 1) {
    configure(call, cluster);
  } else if (args.is(2, 'sync') && args.count >= 6) {
    const destination = callers.get(client);
    if (args.count % 2 === 1) throw wrongArgumentCount(command.name);
    if (!TASK_ID.test(args.text(3))) throw new CommandError('ERR Invalid task id');
    if (!destination?.isMaster || destination === cluster.member.view.myself) {
      throw new CommandError('ERR The destination must first name itself, as another master, with CONF NODE-ID');
    }
    migrations.beginExport(client, args.text(3), readSlotRanges(args, 4), destination);
  } else if (args.is(2, 'rdbchannel') && args.count === 4) {
    migrations.sendSnapshot(client, args.text(3));
  } else {
    throw SYNTAX_ERROR;
  }
}

/** Each key is propagated as a deletion, which every replica and every reader of the AOF understands. */
function emptySlots(call: Call, { migrations }: Cluster, slots: readonly number[]): void {
  const { current } = migrations;
  if (current?.operation === 'import' && slots.some((slot) => current.slots.has(slot))) migrations.cancel('a trim');
  for (const slot of slots) migrations.transit.empty(slot);
  call.propagateNothing();
  call.reply.ok();
}

function trimSlots(call: Call, cluster: Cluster): void {
  const { args, client } = call;
  const { myself, slots } = cluster.member.view;
  if (!args.is(1, 'ranges')) throw new CommandError('ERR missing ranges argument');
  if (3 + 2 * args.integer(2) !== args.count) throw new CommandError('ERR invalid number of ranges');
  const chosen = readSlotRanges(args, 3).list();
  const served = chosen.find((slot) => slots.ownerOf(slot) === myself.leader);
  // A master's word comes before what this node has heard on the bus, and the AOF tells of earlier times.
  if (served !== undefined && !(client.flags & (ClientFlag.Master | ClientFlag.Loader))) {
    throw new CommandError(`ERR the slot ${served} is served by this node`);
  }
  emptySlots(call, cluster, chosen);
}

export const migrationCommands: ClusterDeclaration[] = [
  {
    name: 'cluster|migration',
    arity: -4,
    flags: CHANGES_CLUSTER,
    since: '8.4.0',
    syntax:
      '<IMPORT start-slot end-slot [start-slot end-slot ...] | CANCEL <ID task-id | ALL> | STATUS <ID task-id | ALL>>',
    summary: 'Moves slots to this node with all their keys at once, calls that off, or reports on it.',
    run: migration,
  },
  {
    name: 'cluster|syncslots',
    arity: -3,
    flags: CHANGES_CLUSTER,
    tips: VARYING,
    since: '8.4.0',
    syntax: 'subcommand [argument [argument ...]]',
    summary: 'What nodes say to each other during CLUSTER MIGRATION. It is not for clients.',
    run: syncSlots,
  },
  {
    name: 'cluster|flushslot',
    arity: -3,
    flags: Flag.Write | Flag.Admin | Flag.NoAsyncLoading,
    categories: ['keyspace'],
    since: '9.0.0',
    syntax: 'slot [ASYNC | SYNC]',
    summary: 'Deletes all the keys of a slot on this node, as in Valkey.',
    run(call, cluster) {
      const { args } = call;
      const slot = slotAt(args, 2);
      if (args.count > 4 || (args.count === 4 && !args.is(3, 'async') && !args.is(3, 'sync'))) throw SYNTAX_ERROR;
      emptySlots(call, cluster, [slot]);
    },
  },
];

export const trimSlotsCommand: ClusterDeclaration = {
  name: 'trimslots',
  arity: -5,
  flags: Flag.Write,
  since: '8.4.0',
  syntax: 'RANGES numranges start-slot end-slot [start-slot end-slot ...]',
  summary: 'Deletes the keys that this node has in slots which it does not serve.',
  run: trimSlots,
};
