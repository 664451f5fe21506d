import { ClientFlag } from '../core/clients/client.ts';
import { Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import { type Gate, Stage, Verdict } from '../core/execution/gates.ts';
import type { Replication } from './replication.ts';

const READ_ONLY = new CommandError("READONLY You can't write against a read only replica.");
const STALE = new CommandError("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
const TOO_FEW_REPLICAS = new CommandError('NOREPLICAS Not enough good replicas to write.');
const TOUCHES_KEYSPACE = Flag.Write | Flag.Readonly | Flag.MayReplicate;
/** Any other command would have a reply, which cannot be sent in the middle of the stream. */
const SILENT_COMMANDS = ['replconf', 'sync', 'psync'];

function replicaGate(master: { host: string; port: number }, isReadOnly: boolean): Gate {
  return (client, command, args) => {
    const flags = client.flagsOf(command, args);
    if (client.flags & ClientFlag.Redirectable) {
      const redirected = client.flags & ClientFlag.ReadOnly ? Flag.Write : Flag.Write | Flag.Readonly;
      if (flags & redirected) return new CommandError(`REDIRECT ${master.host}:${master.port}`);
    }
    return isReadOnly && flags & Flag.Write ? READ_ONLY : undefined;
  };
}

const refuseStaleReads: Gate = (client, command, args) =>
  client.flagsOf(command, args) & Flag.Stale ? undefined : STALE;

/** Refuses what the server's role and the state of its links do not allow. */
export class Guards {
  private lacksReplicas = false;

  constructor(
    private readonly core: Pick<Core, 'clients' | 'clock' | 'config' | 'executor' | 'log'>,
    private readonly replication: Replication,
  ) {
    for (const hook of [replication.roleChanged, replication.linkChanged, replication.replicas.changed]) {
      hook.add(this.review);
    }
    core.config.follow(
      ['replica-read-only', 'replica-serve-stale-data', 'min-replicas-to-write', 'min-replicas-max-lag'],
      this.review,
    );
  }

  /** How many replicas keep up, or undefined if writes do not depend on that. */
  get goodReplicaCount(): number | undefined {
    const { clock, config } = this.core;
    const maxLagSeconds = config.get('min-replicas-max-lag');
    if (config.get('min-replicas-to-write') === 0 || maxLagSeconds === 0) return undefined;
    return this.replication.replicas.online.filter((replica) => replica.lagSeconds(clock.elapsedMs) <= maxLagSeconds)
      .length;
  }

  /** Also run periodically, since a replica falls behind by doing nothing. */
  readonly review = (): void => {
    const { config, executor } = this.core;
    const { master, isInSync, replicaCount } = this.replication;
    const isStale = master && !isInSync && !config.get('replica-serve-stale-data');
    const goodCount = master ? undefined : this.goodReplicaCount;
    this.lacksReplicas = goodCount !== undefined && goodCount < config.get('min-replicas-to-write');
    executor.gates.set(Stage.Replicas, this.lacksReplicas || replicaCount > 0 ? this.replicasGate : undefined);
    executor.gates.set(Stage.ReadOnly, master && replicaGate(master, config.get('replica-read-only')));
    executor.gates.set(Stage.Stale, isStale ? refuseStaleReads : undefined);
  };

  private readonly replicasGate: Gate = (client, command, args) => {
    if (client.flags & ClientFlag.Replica && !SILENT_COMMANDS.includes(command.name)) {
      const { clients, log } = this.core;
      if (command.flags & TOUCHES_KEYSPACE) {
        log.warning(
          "== CRITICAL == This master is sending an error to its replica: 'Replica can't interact with the keyspace'",
        );
      }
      log.warning(`Replica generated a reply to command '${command.name}', disconnecting it: addr=${client.address}`);
      clients.abort(client);
      return Verdict.Taken;
    }
    // A replica counts from the moment it has been sent its snapshot, which no hook announces.
    if (this.lacksReplicas) this.review();
    return this.lacksReplicas && client.flagsOf(command, args) & Flag.Write ? TOO_FEW_REPLICAS : undefined;
  };
}
