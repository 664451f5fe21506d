// Sentinels and the servers that they watch, in one simulated world.
import { HostedSentinel } from './hosted-sentinel.ts';
import { ModelServer, SERVER_PORT } from './model-server.ts';
import { World } from './world.ts';

export const DOWN_AFTER_MS = 2000;
export const FAILOVER_TIMEOUT_MS = 10_000;

const range = (length) => Array.from({ length }, (_, index) => index);

export class Deployment {
  /** The servers of each master's name. The first starts as the master. */
  groups = new Map();

  /** The addresses are only labels: no socket is opened. */
  constructor({ seed = 1, sentinelCount = 3, replicaCount = 2, names = ['main'], quorum = 2, statements = [] } = {}) {
    const world = new World(seed);
    this.world = world;
    for (const [at, name] of names.entries()) {
      const master = new ModelServer(world, `127.0.${at + 1}.1`);
      const replicas = range(replicaCount).map(
        (index) => new ModelServer(world, `127.0.${at + 1}.${index + 2}`, master),
      );
      this.groups.set(name, [master, ...replicas]);
    }
    const monitoring = [...this.groups].flatMap(([name, [master]]) => [
      `monitor ${name} ${master.ip} ${SERVER_PORT} ${quorum}`,
      `down-after-milliseconds ${name} ${DOWN_AFTER_MS}`,
      `failover-timeout ${name} ${FAILOVER_TIMEOUT_MS}`,
    ]);
    const lines = [...monitoring, ...statements].map((line) => line.split(' '));
    this.sentinels = range(sentinelCount).map((index) => new HostedSentinel(world, `127.0.0.${index + 1}`, lines));
    this.servers = [...this.groups.values()].flat();
    const knowsAll = ({ peers, replicas }) => peers.size === sentinelCount - 1 && replicas.length === replicaCount;
    const isAcquainted = () => this.sentinels.every(({ sentinel }) => [...sentinel.groups.values()].every(knowsAll));
    if (!world.runUntil(isAcquainted, 30_000)) throw new Error('The Sentinels did not find everything');
    world.run(1000);
  }

  /** The one master of a name, if all live servers follow it and all live Sentinels name it. */
  agreedMaster(name = 'main') {
    const servers = this.groups.get(name).filter(({ life }) => life);
    const master = servers.find((server) => !server.master);
    const isFollowed = servers.every((server) => server === master || (server.master === master && server.isLinked));
    const views = this.sentinels.filter(({ life }) => life).map(({ sentinel }) => sentinel.groups.get(name));
    const isNamed = views.every(({ master: { address }, failover }) => address.host === master?.ip && !failover);
    return isFollowed && isNamed ? master : undefined;
  }

  /** The types of all the Sentinels' events. */
  get eventTypes() {
    return this.sentinels.flatMap(({ events }) => events.map((event) => event.split(' ')[0]));
  }
}
