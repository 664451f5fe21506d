import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';
import { StartPhase } from '../../core/execution/lifecycle.ts';
import type { Persistence } from '../../persistence/persistence.ts';
import { replicationCommands, replicationDebugCommands } from '../../replication/commands.ts';
import type { ReplicationControl } from '../../replication/control.ts';
import { Failover, failoverCommands } from '../../replication/failover.ts';
import { Guards } from '../../replication/guards.ts';
import { attachReplicationInfo } from '../../replication/info.ts';
import { LocalExpiry } from '../../replication/local-expiry.ts';
import { Replication } from '../../replication/replication.ts';
import { attachRestart } from '../../replication/restart.ts';
import { Waits, waitCommands } from '../../replication/waits.ts';

const SECOND_MS = 1000;

/** What the backlog holds beyond its size is there for slow replicas, and is charged to them. */
function trackMemory({ keyspace }: Core, { history, replicas }: Replication): void {
  const heldBytes = (): number => history.backlog?.sizeBytes ?? 0;
  const excessBytes = (): number => (replicas.all.size > 0 ? Math.max(heldBytes() - replicas.backlogLimitBytes, 0) : 0);
  keyspace.context.memory.track('replication.backlog', () => heldBytes() - excessBytes());
  keyspace.context.memory.track('clients.slaves', excessBytes);
}

function waitForReplicasAtShutdown({ clock, lifecycle, log }: Core, replication: Replication): void {
  const { replicas } = replication;
  const acknowledging = () => [...replicas.all.values()].filter(({ acknowledges }) => acknowledges);
  const lagging = () => acknowledging().filter(({ appliedOffset }) => Math.max(appliedOffset, 0) < replication.offset);
  lifecycle.followers = {
    areBehind: () => lagging().length > 0,
    hurry: () => replicas.askNow(),
    report() {
      for (const replica of lagging()) {
        const behindBytes = replication.offset - Math.max(replica.appliedOffset, 0);
        const lag = replica.lagSeconds(clock.elapsedMs);
        log.notice(
          `Lagging replica ${replica.name} is ${behindBytes} bytes behind, lag=${lag}, state=${replica.state}.`,
        );
      }
      const { length } = acknowledging();
      if (length > 0) log.notice(`${length - lagging().length} of ${length} replicas are in sync when shutting down.`);
    },
  };
}

function followConfiguredMaster({ config, identity, lifecycle }: Core, replication: Replication): void {
  const setting = config.setting('replicaof');
  // A cluster keeps each node's master in its own file.
  setting.describe = (included) => {
    const { master } = replication;
    if (master && identity.mode !== 'cluster') return [[master.host, String(master.port)]];
    return included.length > 0 ? [['no', 'one']] : [];
  };
  const master = setting.value;
  if (master) replication.follow(master);
  lifecycle.during(StartPhase.Replicate, () => {
    if (master && identity.mode === 'cluster') throw new ConfigError('replicaof directive not allowed in cluster mode');
    replication.start();
  });
}

export function attachReplication(core: Core, persistence: Persistence): ReplicationControl {
  const { commands, cron, debug, loop } = core;
  const replication = new Replication(core, persistence);
  const failover = new Failover(core, replication);
  const guards = new Guards(core, replication);
  commands.add(
    replicationCommands({ ...core, replication, failover, functions: persistence.functions }),
    failoverCommands(core, failover),
    waitCommands(new Waits(core, replication, persistence.aof)),
  );
  debug.add(...replicationDebugCommands(core, replication));
  loop.beforePublish.add(replication.replicas.feed);
  cron.eachTick(() => replication.connectIfDue());
  cron.every(SECOND_MS, () => {
    replication.link?.everySecond();
    replication.replicas.everySecond();
    guards.review();
  });
  attachReplicationInfo(core, { replication, failover, guards, localExpiry: new LocalExpiry(core, replication) });
  trackMemory(core, replication);
  waitForReplicasAtShutdown(core, replication);
  attachRestart(core, replication, persistence);
  followConfiguredMaster(core, replication);
  return replication;
}
