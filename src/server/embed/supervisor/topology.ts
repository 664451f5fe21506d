/** What clusters and Sentinel groups share. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { CoreThread } from '../../threads.ts';
import type { ServerOptions } from '../api.d.ts';
import { Instance, type InstanceTraits } from './instance.ts';

const POLL_MS = 20;
const PATIENCE_MS = 60_000;
/** Each node has its own threads and some tens of megabytes. */
const MAX_NODES = 64;
const ONE_FOR_EACH_NODE = ['port', 'cluster-port', 'tls-port', 'dir', 'unixsocket'] as const;

export function checkCount(name: string, count: number, least: number): void {
  if (!(Number.isInteger(count) && count >= least)) throw new Error(`options: ${name} must be ${least} or more`);
}

/** Resolves to the first result that is not undefined or false. */
export async function waitUntil<T>(
  goal: string,
  check: () => Promise<T | undefined | false>,
  patienceMs = PATIENCE_MS,
  pollMs = POLL_MS,
): Promise<T> {
  for (const deadlineMs = performance.now() + patienceMs; performance.now() < deadlineMs; await sleep(pollMs)) {
    const result = await check();
    if (result !== undefined && result !== false) return result;
  }
  throw new Error(`Waited ${patienceMs / 1000} seconds in vain until ${goal}`);
}

/** Waits until each node's reply to the command passes the test. */
export async function waitForAll(
  goal: string,
  nodes: readonly Instance[],
  command: readonly string[],
  test: (reply: string) => boolean,
): Promise<void> {
  for (const node of nodes) await waitUntil(goal, async () => test(await node.query(...command)));
}

export function waitForSync(replicas: readonly Instance[]): Promise<void> {
  const isUp = (info: string): boolean => info.includes('master_link_status:up');
  return waitForAll('the replicas are in sync', replicas, ['info', 'replication'], isUp);
}

/** The options for each data server of a topology with so many nodes. */
export function sharedOptions(options: ServerOptions, nodeCount: number): ServerOptions {
  if (nodeCount > MAX_NODES) throw new Error(`options: a topology has at most ${MAX_NODES} nodes, not ${nodeCount}`);
  const fixed = ONE_FOR_EACH_NODE.find((name) => (options[name] ?? 'auto') !== 'auto');
  if (fixed) throw new Error(`options: the nodes of a topology cannot share one ${fixed}`);
  return { masterauth: options.requirepass, 'repl-diskless-sync-delay': 0, ...options };
}

/** The servers of one thread. */
export class Fleet {
  readonly instances: Instance[] = [];
  private isolated: readonly Instance[] = [];

  /** `startedCore` goes to the first of them. */
  constructor(private readonly startedCore: CoreThread | undefined) {}

  /** Cuts these off from the rest, in place of any earlier partition. */
  partition(isolated: readonly Instance[]): Promise<void> {
    const rest = this.instances.filter((node) => !isolated.includes(node));
    this.isolated = isolated;
    return settleAll(this.instances.map((node) => node.cutOffFrom(isolated.includes(node) ? rest : isolated)));
  }

  /** The side of the partition that has most of the voters, and so can hold a failover. With no partition, all. */
  majoritySide(voters: readonly Instance[]): readonly Instance[] {
    const { isolated } = this;
    const hasMost = 2 * voters.filter((voter) => isolated.includes(voter)).length > voters.length;
    return hasMost ? isolated : this.instances.filter((node) => !isolated.includes(node));
  }

  /** Starts so many side by side. Each has a seed of its own, or they would all make the same choices. */
  async launch(count: number, options: ServerOptions, traits: InstanceTraits = {}): Promise<Instance[]> {
    const added = Array.from({ length: count }, (_, index) => {
      const { seed } = options;
      const offset = this.instances.length + index;
      const ownOptions = typeof seed === 'number' ? { ...options, seed: seed + offset } : options;
      return new Instance(ownOptions, traits, offset === 0 ? this.startedCore : undefined);
    });
    this.instances.push(...added);
    await settleAll(added.map((instance) => instance.start()));
    return added;
  }
}

/** Like `Promise.all`, but it leaves nothing going on when it rejects. */
export async function settleAll(tasks: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
