/** The embedding API, as the host sees it. It holds no state and uses no timer: all the work is on other threads. */
import type * as Api from './api.d.ts';
import type { Arguments, Method, Result } from './calls.ts';
import type { Controls } from './core/controls.ts';
import { Remote } from './host/remote.ts';
import type { NodeDescription } from './supervisor/embedded-thread.ts';

function stoppable(remote: Remote, id?: number) {
  const stop = () => remote.stop(id);
  return { stop, [Symbol.asyncDispose]: stop };
}

function controlsOf(remote: Remote, id: number) {
  return <M extends Method<Controls>>(method: M) =>
    (...args: Arguments<Controls[M]>) =>
      remote.call('control', id, method, args) as Promise<Result<Controls[M]>>;
}

function toNode(remote: Remote, { id, ...whereabouts }: NodeDescription): Api.ServerNode {
  const control = controlsOf(remote, id);
  return {
    ...whereabouts,
    // Test runners pass their context to a hook, as in `afterEach(redis.reset)`, and that cannot go to a thread.
    reset: () => control('reset')(),
    heal: () => control('heal')(),
    dropConnections: () => control('dropConnections')(),
    fail: control('fail'),
    delay: control('delay'),
    kill: () => remote.call('kill', id),
    restart: () => remote.call('restart', id),
    ...stoppable(remote, id),
  };
}

export const startServer: typeof Api.startServer = (options = {}) =>
  Remote.start(async (remote) => {
    const description = await remote.call('startServer', options);
    const control = controlsOf(remote, description.id);
    const clock: Api.Clock = {
      freeze: control('freeze'),
      advance: control('advance'),
      set: control('set'),
      resume: () => control('resume')(),
      now: () => control('now')(),
    };
    return { ...toNode(remote, description), clock };
  });

function toTopology(remote: Remote, entrances: readonly NodeDescription[]): Api.Topology {
  return {
    addresses: entrances.map(({ host, port }) => ({ host, port })),
    reset: () => remote.call('resetAll'),
    ...stoppable(remote),
  };
}

export const startCluster: typeof Api.startCluster = (options = {}) =>
  Remote.start(async (remote) => {
    const descriptions = await remote.call('startCluster', options);
    const nodes = descriptions.map((description) => toNode(remote, description));
    return {
      ...toTopology(remote, descriptions),
      nodes,
      masterOf: async (key) => nodes[await remote.call('masterOf', key)],
    };
  });

export const startSentinel: typeof Api.startSentinel = (options = {}) =>
  Remote.start(async (remote) => {
    const group = await remote.call('startSentinel', options);
    const servers = group.servers.map((description) => toNode(remote, description));
    return {
      ...toTopology(remote, group.sentinels),
      name: group.name,
      servers,
      sentinels: group.sentinels.map((description) => toNode(remote, description)),
      master: async () => servers[await remote.call('master')],
    };
  });
