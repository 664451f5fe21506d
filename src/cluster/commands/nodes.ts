/** The subcommands that change which nodes there are, their roles and their epochs. */
import { isIP, SocketAddress } from 'node:net';
import { encodeUtf8 } from '../../bytes/text.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { Flag } from '../../core/command/command.ts';
import { CommandError, echoed, SYNTAX_ERROR, subcommandSyntaxError } from '../../core/command/errors.ts';
import { LifecycleError } from '../../core/execution/lifecycle.ts';
import { MAX_EPOCH } from '../bus/decoder.ts';
import { NodeFlag } from '../bus/message.ts';
import { BUS_PORT_OFFSET, MAX_PORT } from '../member/node.ts';
import { CHANGES_CLUSTER, type Cluster, type ClusterDeclaration, nodeAt, VARYING } from './subcommand.ts';

/** The one word that may follow the subcommand. */
function optionOf<const Word extends string>(args: Args, words: readonly Word[]): Word | undefined {
  if (args.count > 3) throw subcommandSyntaxError(args);
  const option = words.find((word) => args.is(2, word));
  if (args.count === 3 && !option) throw SYNTAX_ERROR;
  return option;
}

function meet({ args, reply }: Call, { member }: Cluster): void {
  if (args.count > 5) throw subcommandSyntaxError(args);
  const portAt = (index: number, kind: string): number =>
    args.integer(index, new CommandError(`ERR Invalid ${kind} port specified: ${echoed(args.bytes(index))}`));
  const port = portAt(3, 'base');
  const busPort = args.count === 5 ? portAt(4, 'bus') : port + BUS_PORT_OFFSET;
  const address = args.text(2);
  const version = address.includes('%') ? 0 : isIP(address);
  if (version === 0 || [port, busPort].some((value) => value <= 0 || value > MAX_PORT)) {
    throw new CommandError(`ERR Invalid node address specified: ${echoed(args.bytes(2))}:${port}`);
  }
  const ip = new SocketAddress({ address, family: version === 4 ? 'ipv4' : 'ipv6' }).address;
  member.membership.meet({ ip, port, otherPort: 0, busPort });
  reply.ok();
}

function forget({ args, reply }: Call, { member }: Cluster): void {
  const { view, membership, environment } = member;
  if (view.find(args.text(2)) || !membership.isBanned(args.text(2))) {
    const node = nodeAt(args, 2, member);
    if (node === view.myself) throw new CommandError("ERR I tried hard but I can't forget myself...");
    if (node === view.myself.master) throw new CommandError("ERR Can't forget my master!");
    membership.forget(node, environment.config.get('cluster-blacklist-ttl'));
  }
  reply.ok();
}

function replicate({ args, db, reply }: Call, { member }: Cluster): void {
  const { myself } = member.view;
  const master = nodeAt(args, 2, member);
  if (master === myself) throw new CommandError("ERR Can't replicate myself");
  if (master.isReplica || master.has(NodeFlag.Handshake)) {
    throw new CommandError('ERR I can only replicate a master, not a replica.');
  }
  if (myself.isMaster && (myself.slotCount > 0 || db.size > 0)) {
    throw new CommandError('ERR To set a master the node must be empty and without assigned slots.');
  }
  member.role.follow(master, 'an operator asked for it');
  reply.ok();
}

function failOver({ args, reply }: Call, { member }: Cluster): void {
  const manner = optionOf(args, ['force', 'takeover']);
  const { isMaster, master } = member.view.myself;
  if (isMaster) throw new CommandError('ERR You should send CLUSTER FAILOVER to a replica');
  if (!master) throw new CommandError("ERR I'm a replica but my master is unknown to me");
  if (!manner && (master.isFailed || !master.outbound)) {
    throw new CommandError('ERR Master is down or failed, please use CLUSTER FAILOVER FORCE');
  }
  member.failOver(manner ?? 'gentle');
  reply.ok();
}

function reset(call: Call, { member }: Cluster): void {
  const { args, db, keyspace, reply } = call;
  const isHard = optionOf(args, ['hard', 'soft']) === 'hard';
  const { isReplica } = member.view.myself;
  if (!isReplica && db.size > 0) {
    throw new CommandError("ERR CLUSTER RESET can't be called with master nodes containing keys");
  }
  member.reset(isHard);
  reply.ok();
  if (!isReplica) return;
  keyspace.flush(undefined, false);
  call.propagate(['FLUSHALL']);
}

function setConfigEpoch({ args, reply }: Call, { member: { view } }: Cluster): void {
  const epoch = args.int64(2);
  if (epoch < 0 || epoch > MAX_EPOCH / 2) throw new CommandError(`ERR Invalid config epoch specified: ${epoch}`);
  if (view.nodes.length > 1) {
    throw new CommandError('ERR The user can assign a config epoch only when the node does not know any other node.');
  }
  if (view.myself.configEpoch !== 0) throw new CommandError('ERR Node config epoch is already non-zero');
  view.raiseConfigEpoch(view.myself, Number(epoch));
  reply.ok();
}

const ADMINISTRATIVE = { flags: CHANGES_CLUSTER, since: '3.0.0' };

export const nodeCommands: ClusterDeclaration[] = [
  {
    ...ADMINISTRATIVE,
    name: 'cluster|meet',
    arity: -4,
    syntax: 'ip port [cluster-bus-port]',
    summary: 'Joins this node and another into one cluster.',
    run: meet,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|forget',
    arity: 3,
    syntax: 'node-id',
    summary: 'Removes a node from the cluster.',
    run: forget,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|replicate',
    arity: 3,
    syntax: 'node-id',
    summary: 'Makes this node a replica of a master.',
    run: replicate,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|failover',
    arity: -2,
    syntax: '[FORCE | TAKEOVER]',
    summary: "Makes this replica take its master's place.",
    run: failOver,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|reset',
    arity: -2,
    flags: Flag.Admin | Flag.NoScript | Flag.Stale,
    syntax: '[HARD | SOFT]',
    summary: 'Makes this node an empty master that knows no other; with HARD, under a new id.',
    run: reset,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|set-config-epoch',
    arity: 3,
    syntax: 'config-epoch',
    summary: 'Gives a new node its first config epoch.',
    run: setConfigEpoch,
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|bumpepoch',
    arity: 2,
    tips: VARYING,
    syntax: '',
    summary: "Makes this node's config epoch the highest that it knows of.",
    run({ reply }, { member }) {
      reply.status(`${member.ownership.bumpEpoch() ? 'BUMPED' : 'STILL'} ${member.view.myself.configEpoch}`);
    },
  },
  {
    ...ADMINISTRATIVE,
    name: 'cluster|saveconfig',
    arity: 2,
    syntax: '',
    summary: 'Writes nodes.conf anew.',
    run({ reply }, { member }) {
      try {
        member.save();
      } catch (error) {
        if (!(error instanceof LifecycleError)) throw error;
        throw new CommandError(`ERR error saving the cluster node config: ${encodeUtf8(error.message)}`);
      }
      reply.ok();
    },
  },
];
