/** The objects through which a program steers servers. They hold no state: each method is a call to the supervisor. */
import type * as Api from '../api.d.ts';
import type { Arguments, Caller, Method, Result } from '../calls.ts';
import type { Controls } from '../core/controls.ts';
import { restoreScratchFolder } from '../scratch-folder.ts';
import type { NodeDescription, NodeService } from '../supervisor/embedded-thread.ts';
import type { Remote } from './remote.ts';

export type NodeCaller = Pick<Caller<NodeService>, 'call'>;

export function controlsOf(caller: NodeCaller, id: number) {
  return <M extends Method<Controls>>(method: M) =>
    (...args: Arguments<Controls[M]>) =>
      caller.call('control', id, method, args) as Promise<Result<Controls[M]>>;
}

export function toClock(caller: NodeCaller, id: number): Api.Clock {
  const control = controlsOf(caller, id);
  return {
    freeze: control('freeze'),
    advance: control('advance'),
    set: control('set'),
    resume: () => control('resume')(),
    now: () => control('now')(),
  };
}

/** `isStopped` keeps a look at `dir` from bringing a temporary folder back for good. */
export function toControls(
  caller: NodeCaller,
  description: NodeDescription,
  isStopped: () => boolean,
): Api.ServerControls {
  const { id, isTemporary, dir, ...whereabouts } = description;
  const control = controlsOf(caller, id);
  return {
    ...whereabouts,
    get dir() {
      if (isTemporary && !isStopped()) restoreScratchFolder(dir);
      return dir;
    },
    // Test runners pass their context to a hook, as in `afterEach(redis.reset)`, and that cannot go to a thread.
    reset: () => control('reset')(),
    heal: () => control('heal')(),
    dropConnections: () => control('dropConnections')(),
    fail: control('fail'),
    delay: control('delay'),
    loseReply: control('loseReply'),
    record: control('record'),
    // Made again here, since Jest's strict comparisons refuse arrays from outside its sandbox.
    recorded: async () => Array.from(await control('recorded')(), (words) => [...words]),
    waitForBlocked: (count) => caller.call('waitForBlocked', id, count),
    kill: () => caller.call('kill', id),
    restart: () => caller.call('restart', id),
  };
}

export function toNode(remote: Remote, description: NodeDescription): Api.ServerNode {
  let isStopped = false;
  const stop = (): Promise<void> => {
    isStopped = true;
    return remote.stop(description.id);
  };
  if (description.isTemporary) remote.temporaryFolders.push(description.dir);
  const controls = toControls(remote, description, () => isStopped || remote.isEnded);
  return Object.assign(controls, { stop, [Symbol.asyncDispose]: stop });
}

export function toServer(remote: Remote, description: NodeDescription): Api.Server {
  const members = { clock: toClock(remote, description.id), share: () => remote.call('share') };
  return Object.assign(toNode(remote, description), members);
}

/** `nodes` are in the order of their ids. */
export function toTopology(
  remote: Remote,
  nodes: readonly Api.ServerNode[],
  entrances: readonly Api.Address[],
): Api.Topology {
  const stop = () => remote.stop();
  return {
    addresses: entrances.map(({ host, port }) => ({ host, port })),
    async partition(isolated) {
      const ids = [isolated].flat().map((node) => nodes.indexOf(node));
      if (ids.includes(-1)) throw new Error('partition() takes a node of this topology, or a list of them');
      await remote.call('partition', ids);
    },
    heal: () => remote.call('healAll'),
    reset: () => remote.call('resetAll'),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
