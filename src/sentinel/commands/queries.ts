/** The subcommands that change nothing. */
import type { Declaration } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Group } from '../group.ts';
import type { Sentinel } from '../sentinel.ts';
import { ageOfReport, describeJob, describePeer, describeServer } from './describing.ts';
import { FIRST, readGroup, subcommand } from './subcommand.ts';

function checkQuorum({ peers, quorum, elector }: Group): string {
  const usableCount = 1 + [...peers.values()].filter(({ isDown }) => !isDown).length;
  const shortfalls = [
    usableCount < quorum && 'specified quorum for this master',
    usableCount < elector.majority && 'majority and authorize a failover',
  ].flatMap((goal) => (goal ? [`Not enough available Sentinels to reach the ${goal}`] : []));
  if (shortfalls.length > 0)
    throw new CommandError(`NOQUORUM ${usableCount} usable Sentinels. ${shortfalls.join('. ')}`);
  return `OK ${usableCount} usable Sentinels. Quorum and failover authorization can be reached`;
}

export function querySubcommands(sentinel: Sentinel): Declaration[] {
  const { groups, context } = sentinel;
  const ofMaster = { arity: 3, syntax: 'master-name' };
  const listReplicas: Declaration['run'] = ({ args, reply }) => {
    const { replicas } = readGroup(sentinel, args);
    reply.value(replicas.filter(({ report }) => report.isAnnounced).map(describeServer));
  };
  return [
    subcommand({
      ...ofMaster,
      name: 'get-master-addr-by-name',
      summary: "Gives a master's host and port.",
      run({ args, reply }) {
        const group = groups.get(args.text(FIRST));
        if (group) reply.value(context.addresses.announce(group.currentAddress));
        else reply.nullArray();
      },
    }),
    subcommand({
      name: 'masters',
      arity: 2,
      syntax: '',
      summary: 'Describes each master that is watched.',
      run: ({ reply }) => reply.value([...groups.values()].map(({ master }) => describeServer(master))),
    }),
    subcommand({
      ...ofMaster,
      name: 'master',
      summary: 'Describes one master.',
      run: ({ args, reply }) => reply.value(describeServer(readGroup(sentinel, args).master)),
    }),
    subcommand({
      ...ofMaster,
      name: 'replicas',
      since: '5.0.0',
      summary: "Describes a master's replicas.",
      run: listReplicas,
    }),
    subcommand({
      ...ofMaster,
      name: 'slaves',
      since: '2.8.0',
      summary: 'The older name of REPLICAS.',
      run: listReplicas,
    }),
    subcommand({
      ...ofMaster,
      name: 'sentinels',
      summary: 'Describes the other Sentinels that watch a master.',
      run: ({ args, reply }) => reply.value([...readGroup(sentinel, args).peers.values()].map(describePeer)),
    }),
    subcommand({
      ...ofMaster,
      name: 'ckquorum',
      summary: 'Says whether enough Sentinels are up to fail a master over.',
      run: ({ args, reply }) => reply.status(checkQuorum(readGroup(sentinel, args))),
    }),
    subcommand({
      name: 'info-cache',
      arity: -3,
      since: '3.2.0',
      syntax: 'master-name [master-name ...]',
      summary: 'Gives the latest INFO of some masters and their replicas, each with its age.',
      run({ args, reply }) {
        const named = [...new Set(args.range(FIRST).map(String))].flatMap((name) => groups.get(name) ?? []);
        reply.value(
          named.flatMap(({ name, servers }) => [name, servers.map((each) => [ageOfReport(each), each.info])]),
        );
      },
    }),
    subcommand({
      name: 'myid',
      arity: 2,
      since: '6.2.0',
      syntax: '',
      summary: "Gives this Sentinel's id.",
      run: ({ reply }) => reply.text(context.id),
    }),
    subcommand({
      name: 'pending-scripts',
      arity: 2,
      syntax: '',
      summary: 'Lists the scripts that are running or waiting to.',
      run: ({ reply }) => reply.value([...context.scripts.jobs].map((job) => describeJob(job, context.clock.nowMs))),
    }),
  ];
}
