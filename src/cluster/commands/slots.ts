/** The subcommands that give slots to nodes, and look into them. */

import { SLOT_COUNT, slotOf } from '../../bytes/hash-slot.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { Flag } from '../../core/command/command.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import type { SlotRange } from '../bus/slot-set.ts';
import type { Member } from '../member/member.ts';
import type { ClusterNode } from '../member/node.ts';
import { slotAt } from '../migration/slot-ranges.ts';
import { CHANGES_CLUSTER, type Cluster, type ClusterDeclaration, IN_ANY_STATE, nodeAt, VARYING } from './subcommand.ts';

function singleSlots({ args }: Call): SlotRange[] {
  return args.range(2).map((_, offset) => [slotAt(args, 2 + offset), slotAt(args, 2 + offset)]);
}

function* slotRanges({ args, command }: Call): Generator<SlotRange> {
  if (args.count % 2 !== 0) throw wrongArgumentCount(command.name);
  for (let index = 2; index < args.count; index += 2) {
    const [first, last] = [slotAt(args, index), slotAt(args, index + 1)];
    if (first > last) throw new CommandError(`ERR start slot number ${first} is greater than end slot number ${last}`);
    yield [first, last];
  }
}

/** Gives all of the slots to this node, or to no one, or else changes nothing. */
function assigning(isAdding: boolean, readRanges: (call: Call) => Iterable<SlotRange>): ClusterDeclaration['run'] {
  return (call, { member: { view }, migrations }) => {
    const chosen = new Set<number>();
    for (const [first, last] of readRanges(call)) {
      for (let slot = first; slot <= last; slot++) {
        if (isAdding === Boolean(view.slots.ownerOf(slot))) {
          throw new CommandError(`ERR Slot ${slot} is already ${isAdding ? 'busy' : 'unassigned'}`);
        }
        if (chosen.has(slot)) throw new CommandError(`ERR Slot ${slot} specified multiple times`);
        chosen.add(slot);
      }
    }
    if (isAdding && view.myself.isReplica) throw new CommandError('ERR A replica cannot be given slots');
    if (isAdding) for (const slot of chosen) migrations.prepareSlot(slot);
    for (const slot of chosen) view.slots.importing.delete(slot);
    view.assign([...chosen], isAdding ? view.myself : undefined);
    call.reply.ok();
  };
}

function targetOf(args: Args, member: Member, complaint?: string): ClusterNode {
  const node = nodeAt(args, 4, member, complaint);
  if (node.isReplica) throw new CommandError('ERR Target node is not a master');
  return node;
}

function handOver(slot: number, owner: ClusterNode, { member, host }: Cluster): void {
  const { myself, slots } = member.view;
  if (slots.ownerOf(slot) === myself && owner !== myself && host.keysBySlot.countOf(slot) > 0) {
    throw new CommandError(
      `ERR Can't assign hashslot ${slot} to a different node while I still hold keys for this hash slot.`,
    );
  }
  if (host.keysBySlot.countOf(slot) === 0) slots.migrating.delete(slot);
  member.handOver(slot, owner, host.keysBySlot.countOf(slot) > 0);
}

function setSlot(args: Args, cluster: Cluster): void {
  const { member } = cluster;
  const { myself, slots } = member.view;
  if (myself.isReplica) throw new CommandError('ERR Please use SETSLOT only with masters.');
  const slot = slotAt(args, 2);
  cluster.migrations.prepareSlot(slot);
  const isMine = slots.ownerOf(slot) === myself;
  const action = args.word(3);
  if (action === 'migrating' && args.count === 5) {
    if (!isMine) throw new CommandError(`ERR I'm not the owner of hash slot ${slot}`);
    slots.migrating.set(slot, targetOf(args, member, "I don't know about node"));
  } else if (action === 'importing' && args.count === 5) {
    if (isMine) throw new CommandError(`ERR I'm already the owner of hash slot ${slot}`);
    slots.importing.set(slot, targetOf(args, member, "I don't know about node"));
  } else if (action === 'node' && args.count === 5) {
    handOver(slot, targetOf(args, member), cluster);
  } else if (action === 'stable' && args.count === 4) {
    slots.migrating.delete(slot);
    slots.importing.delete(slot);
  } else {
    throw new CommandError('ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP');
  }
  if (cluster.host.keysBySlot.countOf(slot) > 0) member.view.touch();
  else member.view.touchMove();
}

const BY_SLOT = { arity: -3, flags: CHANGES_CLUSTER, since: '3.0.0', syntax: 'slot [slot ...]' };
const BY_RANGE = {
  arity: -4,
  flags: CHANGES_CLUSTER,
  since: '7.0.0',
  syntax: 'start-slot end-slot [start-slot end-slot ...]',
};

export const slotCommands: ClusterDeclaration[] = [
  {
    ...BY_SLOT,
    name: 'cluster|addslots',
    summary: 'Makes this node the master of slots that have none.',
    run: assigning(true, singleSlots),
  },
  {
    ...BY_RANGE,
    name: 'cluster|addslotsrange',
    summary: 'Makes this node the master of ranges of slots that have none.',
    run: assigning(true, slotRanges),
  },
  {
    ...BY_SLOT,
    name: 'cluster|delslots',
    summary: 'Makes this node forget who serves some slots.',
    run: assigning(false, singleSlots),
  },
  {
    ...BY_RANGE,
    name: 'cluster|delslotsrange',
    summary: 'Makes this node forget who serves ranges of slots.',
    run: assigning(false, slotRanges),
  },
  {
    name: 'cluster|flushslots',
    arity: 2,
    flags: CHANGES_CLUSTER,
    since: '3.0.0',
    syntax: '',
    summary: 'Makes a node with no keys give up all its slots.',
    run({ db, reply }, { member: { view } }) {
      if (db.size > 0) throw new CommandError('ERR DB must be empty to perform CLUSTER FLUSHSLOTS.');
      view.assign(view.myself.slots.list(), undefined);
      reply.ok();
    },
  },
  {
    name: 'cluster|setslot',
    arity: -4,
    flags: CHANGES_CLUSTER,
    since: '3.0.0',
    syntax: 'slot <IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE>',
    summary: 'Begins, ends or calls off the move of a slot between masters.',
    run({ args, client, reply }, cluster) {
      // A Valkey master replicates it, and waits until that has succeeded. This node hears of the result on the bus.
      if (!(client.flags & ClientFlag.Master)) setSlot(args, cluster);
      reply.ok();
    },
  },
  {
    name: 'cluster|keyslot',
    arity: 3,
    flags: IN_ANY_STATE,
    since: '3.0.0',
    syntax: 'key',
    summary: 'Gives the slot of a key.',
    run: ({ args, reply }) => reply.integer(slotOf(args.bytes(2))),
  },
  {
    name: 'cluster|countkeysinslot',
    arity: 3,
    flags: Flag.Stale,
    since: '3.0.0',
    syntax: 'slot',
    summary: 'Counts the keys of a slot that are on this node.',
    run({ args, reply }, { host, migrations }) {
      const slot = args.integer(2);
      if (slot < 0 || slot >= SLOT_COUNT) throw new CommandError('ERR Invalid slot');
      reply.integer(migrations.transit.hides(slot) ? 0 : host.keysBySlot.countOf(slot));
    },
  },
  {
    name: 'cluster|getkeysinslot',
    arity: 4,
    flags: Flag.Stale,
    tips: VARYING,
    since: '3.0.0',
    syntax: 'slot count',
    summary: 'Lists some keys of a slot that are on this node.',
    run({ args, reply }, { host, migrations }) {
      const [slot, count] = [args.integer(2), args.integer(3)];
      if (slot < 0 || slot >= SLOT_COUNT || count < 0) throw new CommandError('ERR Invalid slot or number of keys');
      const keys = migrations.transit.hides(slot) ? [] : host.keysBySlot.keysOf(slot, count);
      reply.array(keys.length);
      for (const key of keys) reply.bulk(key);
    },
  },
];
