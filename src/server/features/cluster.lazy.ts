import { randomBytes } from 'node:crypto';
import { packetBytesOf } from '../../cluster/bus/encoder.ts';
import { MAX_PACKET_BYTES } from '../../cluster/bus/layout.ts';
import { ID_LENGTH, MessageType, type Publication } from '../../cluster/bus/message.ts';
import { SocketNetwork } from '../../cluster/bus/socket-network.ts';
import { expireAsking } from '../../cluster/commands/connection.ts';
import { clusterDebugTools } from '../../cluster/commands/diagnostics.ts';
import type { Cluster } from '../../cluster/commands/subcommand.ts';
import { Endpoints } from '../../cluster/endpoints.ts';
import { FileStorage } from '../../cluster/file-storage.ts';
import type { Environment } from '../../cluster/member/environment.ts';
import { Member, TICK_MS } from '../../cluster/member/member.ts';
import { MAX_PORT } from '../../cluster/member/node.ts';
import { CorruptNodesFile } from '../../cluster/member/nodes-file.ts';
import { Migrations } from '../../cluster/migration/migrations.ts';
import { Router } from '../../cluster/router.ts';
import { ServerHost } from '../../cluster/server-host.ts';
import { SlotIndex } from '../../cluster/slot-index.ts';
import { guardSortPattern } from '../../cluster/sort-guard.ts';
import { SlotStats } from '../../cluster/stats/slot-stats.ts';
import { accountForKeys } from '../../cluster/stray-keys.ts';
import type { Core } from '../../core/core.ts';
import { Stage } from '../../core/execution/gates.ts';
import { LifecycleError, PortTaken, StartPhase } from '../../core/execution/lifecycle.ts';
import type { Persistence } from '../../persistence/persistence.ts';
import type { ReplicationControl } from '../../replication/control.ts';
import { Listeners } from '../listeners.ts';

const SELF_DESCRIBING = [
  'port',
  'tls-port',
  'tls-cluster',
  'cluster-announce-ip',
  'cluster-announce-port',
  'cluster-announce-tls-port',
  'cluster-announce-bus-port',
  'cluster-announce-hostname',
  'cluster-announce-human-nodename',
  'cluster-replica-no-failover',
] as const;

function createNetwork({ config, log, clients, clock, executor, loop }: Core): SocketNetwork {
  return new SocketNetwork(config, {
    log,
    isProtected: () => config.get('protected-mode') && clients.authority.isOpenToAll,
    handle(event) {
      clock.sync();
      event();
      executor.endBackgroundUnit();
      loop.requestTurn();
    },
  });
}

function createMember(core: Core, storage: FileStorage, world: Pick<Environment, 'host' | 'network'>): Member {
  const { clock, config, log, random } = core;
  const newId = (): string => randomBytes(ID_LENGTH / 2).toString('hex');
  try {
    return new Member({ ...world, clock, config, log, random, newId, storage });
  } catch (error) {
    if (!(error instanceof CorruptNodesFile)) throw error;
    throw new LifecycleError(`Unrecoverable error: corrupted cluster config file "${storage.path}", ${error.message}`);
  }
}

async function listen({ config, log, lifecycle }: Core, { member, endpoints }: Cluster, network: SocketNetwork) {
  const port = endpoints.busPort;
  if (port > MAX_PORT) throw new LifecycleError(`The cluster bus would need port ${port}. Set cluster-port.`);
  const addresses = config.get('bind');
  if (addresses.length === 0) throw new LifecycleError('The cluster bus needs a bind address.');
  const listeners = new Listeners(
    (socket) => network.admit(socket, (adopt) => member.links.accept(adopt)),
    (message) => log.warning(message),
  );
  const failure = await listeners.listen({ transport: 'tcp', backlog: config.get('tcp-backlog'), addresses, port });
  const Failure = listeners.hasMetTakenPort ? PortTaken : LifecycleError;
  if (failure !== undefined) throw new Failure(`Cluster bus: ${failure}`);
  lifecycle.stopping.add(() => listeners.closeAll());
}

function attachRouting(core: Core, { member, host, endpoints }: Cluster): void {
  const { executor, log, pubsub, sortPatterns } = core;
  const router = new Router(core, member, endpoints);
  executor.gates.set(Stage.Cluster, router.gate);
  executor.afterUnit.add(expireAsking);
  executor.rejected.add(expireAsking);
  host.changed.add(() => router.review());
  sortPatterns.add(guardSortPattern);
  pubsub.published.add((channel, message, isShard) => {
    const type = isShard ? MessageType.ShardPublish : MessageType.Publish;
    const publication: Publication = { type, channel: channel.copy().toBuffer(), payload: message.copy().toBuffer() };
    if (packetBytesOf(publication) <= MAX_PACKET_BYTES) member.publish(publication);
    else log.warning('A published message is too large for the cluster bus, and reaches this node alone.');
  });
}

function attachMigrations({ clients, info, keyspace }: Core, { member, host, migrations }: Cluster): void {
  let peakBytes = 0;
  const inputBytes = (): number => {
    peakBytes = Math.max(peakBytes, migrations.bufferedBytesOf('import'));
    return migrations.bufferedBytesOf('import');
  };
  host.changed.add(() => migrations.review());
  host.lost.add((slots) => migrations.transit.drop(slots));
  clients.clusterSecret.provide(() => member.gossip.secret);
  keyspace.context.memory.track('cluster.links', inputBytes);
  info.add('memory', () => ({
    mem_cluster_slot_migration_output_buffer: migrations.bufferedBytesOf('migrate'),
    mem_cluster_slot_migration_input_buffer: inputBytes(),
    mem_cluster_slot_migration_input_buffer_peak: peakBytes,
  }));
}

export function joinCluster(core: Core, replication: ReplicationControl, persistence: Persistence): Cluster {
  const { clock, config, cron, debug, info, keyspace, lifecycle, loop } = core;
  const storage = new FileStorage(config.resolvePath(config.get('cluster-config-file')));
  const endpoints = new Endpoints(config);
  const host = new ServerHost(core, replication, persistence.loading, endpoints);
  const network = createNetwork(core);
  const member = createMember(core, storage, { host, network });
  core.identity.servesSlot = (slot) => member.view.slots.ownerOf(slot) === member.view.myself.leader;
  const parts = { ...core, member, endpoints, persistence, replication };
  keyspace.addIndex(SlotIndex);
  const migrations = new Migrations(parts);
  const cluster = { member, host, endpoints, migrations, stats: new SlotStats(core, host, member.view) };
  attachRouting(core, cluster);
  attachMigrations(core, cluster);
  persistence.dumps.loaded.add((aux) => {
    if (replication.master) migrations.notices.restart(aux);
  });
  config.onChange(SELF_DESCRIBING, () => member.describeMyself());
  debug.add(...clusterDebugTools(member));
  core.clients.busLinkCount.provide(() => member.links.count);
  info.add('clients', () => ({ cluster_connections: member.links.count }));
  keyspace.context.memory.track('cluster.links', () => member.links.sizeBytes);
  lifecycle.during(StartPhase.Claim, () => storage.claim());
  lifecycle.stopping.add(() => {
    migrations.cancel('server shutdown');
    member.stop();
    storage.release();
  });
  // A replica must know that it is one while it loads. It stays off the bus until then, as if it were still down.
  member.role.review();
  lifecycle.during(StartPhase.Join, async () => {
    await listen(core, cluster, network);
    accountForKeys(parts, migrations.transit, host.keysBySlot.slots);
    clock.sync();
    member.start();
    member.settle();
    cron.every(TICK_MS, () => {
      member.tick();
      migrations.tick();
    });
    loop.polled.add(() => {
      clock.tick();
      member.tickWhileStuck(clock.elapsedMs);
    });
    loop.beforePublish.add(() => member.settle());
  });
  return cluster;
}
