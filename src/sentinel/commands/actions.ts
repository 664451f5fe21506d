/** The subcommands that change what is watched, vote, or start a failover. */
import { isIP } from 'node:net';
import { matchesGlob } from '../../bytes/glob.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Call } from '../../core/command/call.ts';
import type { Declaration } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import { type Blocking, NO_DEADLINE } from '../../core/execution/blocking.ts';
import { CRASH_POINTS } from '../context.ts';
import { Failover } from '../failover.ts';
import { MAX_EPOCH } from '../hello.ts';
import { MAX_PORT } from '../options.ts';
import type { Sentinel } from '../sentinel.ts';
import { chooseSuccessor } from '../succession.ts';
import { FIRST, readGroup, saveAndReply, subcommand } from './subcommand.ts';

function monitor(sentinel: Sentinel, blocking: Blocking, call: Call): void {
  const { addresses } = sentinel.context;
  const { args, client } = call;
  const [name, host] = args.range(FIRST).map(String);
  const quorum = args.integer(FIRST + 3, new CommandError('ERR Invalid quorum'));
  const port = args.integer(FIRST + 2, new CommandError('ERR Invalid port'));
  if (quorum <= 0) throw new CommandError('ERR Quorum must be 1 or greater.');
  if (!Number.isSafeInteger(quorum)) throw new CommandError('ERR Invalid quorum');
  if (port < 0 || port > MAX_PORT) throw new CommandError('ERR Invalid port number.');
  const conclude = (reply: Reply): void => {
    const isValid = addresses.accepts(host) && addresses.ipOf(host) !== undefined;
    const group = isValid ? sentinel.monitor(name, { host, port }, quorum) : 'Invalid IP address or hostname specified';
    if (typeof group === 'string') {
      reply.error(`ERR ${group}`);
      return;
    }
    saveAndReply(sentinel, reply);
    group.master.emit('warning', '+monitor', `quorum ${quorum}`);
  };
  if (isIP(host) !== 0 || !addresses.accepts(host)) {
    conclude(call.reply);
    return;
  }
  blocking.waitFor(call, { deadlineMs: NO_DEADLINE });
  addresses.refresh(host, () => blocking.finish(client, conclude));
}

function simulateFailure({ context }: Sentinel, { args, reply }: Call): void {
  context.crashPoints.clear();
  for (let index = FIRST; index < args.count; index++) {
    if (args.is(index, 'help')) {
      reply.value(CRASH_POINTS);
      return;
    }
    const point = CRASH_POINTS.find((known) => args.is(index, known));
    if (!point) throw new CommandError('ERR Unknown failure simulation specified');
    context.crashPoints.add(point);
    context.environment.log('warning', `Failure simulation: this Sentinel will ${point.replaceAll('-', ' ')}`);
  }
  reply.ok();
}

export function actionSubcommands(sentinel: Sentinel, blocking: Blocking): Declaration[] {
  const { groups, context } = sentinel;
  return [
    subcommand({
      name: 'monitor',
      arity: 6,
      syntax: 'name ip port quorum',
      summary: 'Starts watching a master.',
      run: (call) => monitor(sentinel, blocking, call),
    }),
    subcommand({
      name: 'remove',
      arity: 3,
      syntax: 'master-name',
      summary: 'Stops watching a master.',
      run({ args, reply }) {
        sentinel.remove(readGroup(sentinel, args));
        saveAndReply(sentinel, reply);
      },
    }),
    subcommand({
      name: 'reset',
      arity: 3,
      syntax: 'pattern',
      summary: 'Forgets the replicas and Sentinels of the masters that match, and counts those masters.',
      run({ args, reply }) {
        const matching = [...groups.values()].filter(({ name }) => matchesGlob(args.bytes(FIRST), Slice.of(name)));
        for (const group of matching) group.reset();
        if (matching.length > 0) context.storage.saveSoon();
        reply.integer(matching.length);
      },
    }),
    subcommand({
      name: 'failover',
      arity: 3,
      syntax: 'master-name',
      summary: 'Replaces a master with one of its replicas, without asking the other Sentinels.',
      run({ args, reply }) {
        const group = readGroup(sentinel, args);
        if (group.failover) throw new CommandError('INPROG Failover already in progress');
        if (!chooseSuccessor(group)) throw new CommandError('NOGOODSLAVE No suitable replica to promote');
        context.environment.log('notice', `Executing user requested FAILOVER of '${group.name}'`);
        group.failover = new Failover(group, true);
        reply.ok();
      },
    }),
    subcommand({
      name: 'is-master-down-by-addr',
      arity: 6,
      syntax: 'ip port current-epoch runid',
      summary: "Tells another Sentinel whether a master seems down, and answers its request for this one's vote.",
      run({ args, reply }) {
        const address = { host: args.text(FIRST), port: args.integer(FIRST + 1) };
        reply.value(sentinel.answerPeer(address, args.integerBetween(FIRST + 2, 0, MAX_EPOCH), args.text(FIRST + 3)));
      },
    }),
    subcommand({
      name: 'flushconfig',
      arity: 2,
      syntax: '',
      summary: 'Writes the config file now.',
      run: ({ reply }) => saveAndReply(sentinel, reply),
    }),
    subcommand({
      name: 'simulate-failure',
      arity: -3,
      since: '3.2.0',
      syntax: '[CRASH-AFTER-ELECTION] [CRASH-AFTER-PROMOTION] [HELP]',
      summary: 'Makes this Sentinel exit in the middle of its next failover, as a drill.',
      run: (call) => simulateFailure(sentinel, call),
    }),
  ];
}
