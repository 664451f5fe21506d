import { MAX_PORT } from '../config/directives/replication.ts';
import { ClientFlag, formatAddress } from '../core/clients/client.ts';
import { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../core/command/command.ts';
import type { DebugSubcommand } from '../core/command/debug-table.ts';
import { CommandError, NOT_AN_INTEGER } from '../core/command/errors.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import { ANY_DATABASE, Audience } from '../core/command/write-feed.ts';
import type { Core } from '../core/core.ts';
import { parseInt64 } from '../numbers/int64.ts';
import type { Persistence } from '../persistence/persistence.ts';
import type { Failover } from './failover.ts';
import { sendLibraries } from './filtered-sync.ts';
import { replconf } from './replconf.ts';
import type { Replication } from './replication.ts';

const INVALID_PORT = new CommandError('ERR Invalid master port');
const FILTERED_STREAM = new CommandError('ERR A filtered snapshot needs REPLCONF rdb-only 1, and then SYNC');
const SYNC_FLAGS = Flag.Admin | Flag.NoScript | Flag.NoAsyncLoading | Flag.NoMulti;

interface Parts extends Pick<Core, 'clients' | 'identity' | 'log'>, Pick<Persistence, 'functions'> {
  readonly replication: Replication;
  readonly failover: Failover;
}

function replicaof({ failover, identity, log, replication }: Parts, { args, client, reply }: Call): void {
  if (identity.mode === 'cluster') throw new CommandError('ERR REPLICAOF not allowed in cluster mode.');
  if (failover.isOn) throw new CommandError('ERR REPLICAOF not allowed while failing over.');
  const origin = `(user request from 'id=${client.id} addr=${client.address}')`;
  if (args.is(1, 'no') && args.is(2, 'one')) {
    if (replication.master) log.notice(`MASTER MODE enabled ${origin}`);
    replication.promote();
  } else {
    const master = { host: args.text(1), port: args.integerBetween(2, 0, MAX_PORT, INVALID_PORT) };
    if (replication.isFollowing(master)) {
      reply.status('OK Already connected to specified master');
      return;
    }
    log.notice(`REPLICAOF ${formatAddress(master.host, master.port)} enabled ${origin}`);
    replication.follow(master);
  }
  reply.ok();
}

function sync(parts: Parts, { client }: Call, place?: { id: string; offset: number }): void {
  const { clients, failover, functions, replication } = parts;
  if (client.flags & (ClientFlag.Replica | ClientFlag.Monitor) || !client.socket) return;
  if (failover.isOn) throw new CommandError("NOMASTERLINK Can't SYNC while failing over");
  if (replication.master && !replication.isInSync) {
    throw new CommandError("NOMASTERLINK Can't SYNC while not connected with my master");
  }
  const { filter, wantsOnlySnapshot } = replication.replicas.introductionOf(client);
  if (filter === undefined) {
    replication.replicas.attach(client, place);
    return;
  }
  if (place || !wantsOnlySnapshot) throw FILTERED_STREAM;
  sendLibraries(client, filter === 'functions' ? functions.sources() : []);
  clients.close(client);
}

function psync(parts: Parts, call: Call): void {
  const { log, replication } = parts;
  const { args, client } = call;
  const id = args.text(1);
  const firstWanted = parseInt64(args.bytes(2));
  if (firstWanted === undefined) {
    log.warning(`Replica ${client.address} asks for synchronization but with a wrong offset`);
    throw NOT_AN_INTEGER;
  }
  if (args.is(3, 'failover')) {
    if (!replication.master) throw new CommandError("ERR PSYNC FAILOVER can't be sent to a master.");
    if (id !== replication.history.id) throw new CommandError('ERR PSYNC FAILOVER replid must match my replid.');
    log.notice(`MASTER MODE enabled (failover request from 'id=${client.id} addr=${client.address}')`);
    replication.promote();
  }
  sync(parts, call, { id, offset: Number(firstWanted) - 1 });
}

function describeRole({ master, isInSync, linkState, offset, replicas }: Replication): ReplyValue {
  if (master) return ['slave', master.host, master.port, linkState, isInSync ? offset : -1];
  const online = replicas.online.map(({ host, port, appliedOffset }) => [host, port, Math.max(appliedOffset, 0)]);
  return ['master', offset, online.map((fields) => fields.map(String))];
}

export function replicationCommands(parts: Parts): Family {
  const following: Omit<Declaration, 'name' | 'since' | 'summary'> = {
    arity: 3,
    flags: Flag.Admin | Flag.NoScript | Flag.Stale | Flag.NoAsyncLoading,
    syntax: '<host port | NO ONE>',
    run: (call) => replicaof(parts, call),
  };
  return family({ group: 'server', categories: [] }, [
    {
      ...following,
      name: 'replicaof',
      since: '5.0.0',
      summary: 'Makes the server a replica of another or, with NO ONE, a master.',
    },
    { ...following, name: 'slaveof', since: '1.0.0', summary: 'The old name of REPLICAOF.' },
    {
      name: 'role',
      arity: 1,
      flags: Flag.NoScript | Flag.Loading | Flag.Stale | Flag.Fast,
      categories: ['admin', 'dangerous'],
      since: '2.8.12',
      syntax: '',
      summary: "Gives the server's role and offset, with its master or its replicas.",
      run: ({ reply }) => reply.value(describeRole(parts.replication)),
    },
    {
      name: 'sync',
      arity: 1,
      flags: SYNC_FLAGS,
      since: '1.0.0',
      syntax: '',
      summary: 'Sends a snapshot, and then every write.',
      run: (call) => sync(parts, call),
    },
    {
      name: 'psync',
      arity: -3,
      flags: SYNC_FLAGS,
      since: '2.8.0',
      syntax: 'replicationid offset',
      summary: 'Sends a replica the writes from an offset on, or a snapshot first if those are gone.',
      run: (call) => psync(parts, call),
    },
    {
      name: 'replconf',
      arity: -1,
      flags: Flag.Admin | Flag.NoScript | Flag.Loading | Flag.Stale | Flag.AllowBusy,
      since: '3.0.0',
      syntax: '[option value ...]',
      summary: 'Lets a replica describe itself and acknowledge writes.',
      run: (call) => replconf(parts.replication, call),
    },
  ]);
}

export function replicationDebugCommands({ feed }: Pick<Core, 'feed'>, { history }: Replication): DebugSubcommand[] {
  return [
    {
      name: 'change-repl-id',
      arity: 2,
      syntax: '',
      summary: 'Takes a new replication id and forgets the second, so that the next sync is a full one.',
      run({ reply }) {
        history.disown();
        reply.ok();
      },
    },
    {
      name: 'replicate',
      arity: -3,
      syntax: 'command [argument ...]',
      summary: 'Sends replicas a command without running it.',
      run({ args, reply }) {
        feed.write(ANY_DATABASE, Args.of(args.range(2)), Audience.Replicas);
        reply.ok();
      },
    },
  ];
}
