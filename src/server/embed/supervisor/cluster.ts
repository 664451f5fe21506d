import { SLOT_COUNT } from '../../../bytes/hash-slot.ts';
import { encodeUtf8 } from '../../../bytes/text.ts';
import type { ClusterOptions } from '../api.d.ts';
import type { Instance } from './instance.ts';
import { checkCount, type Fleet, sharedOptions, waitForAll, waitForSync, waitUntil } from './topology.ts';

const NODE_DEFAULTS = { 'cluster-enabled': true, 'cluster-port': 'auto', 'cluster-node-timeout': 2000 } as const;
/** In a line of CLUSTER NODES, the slots follow so many fields. */
const FIELDS_BEFORE_SLOTS = 8;

const isServing = (info: string): boolean => info.includes('cluster_state:ok');

/** Waits until every node lists so many others in this role. */
function waitForRoles(nodes: readonly Instance[], role: 'master' | 'slave', count: number): Promise<void> {
  const pattern = new RegExp(`[ ,]${role} `, 'g');
  const isComplete = (lines: string): boolean => (lines.match(pattern) ?? []).length === count;
  return waitForAll('the nodes know each other', nodes, ['cluster', 'nodes'], isComplete);
}

/** Every pair meets at once, which is quicker than gossip. */
async function introduce(nodes: readonly Instance[]): Promise<void> {
  for (const [index, { whereabouts, busPort }] of nodes.entries()) {
    for (const earlier of nodes.slice(0, index)) {
      await earlier.query('cluster', 'meet', whereabouts.host, whereabouts.port, busPort);
    }
  }
  await waitForRoles(nodes, 'master', nodes.length);
}

export async function formCluster(fleet: Fleet, { masters = 3, replicas = 0, ...rest }: ClusterOptions): Promise<void> {
  checkCount('masters', masters, 1);
  checkCount('replicas', replicas, 0);
  const count = masters * (1 + replicas);
  const nodes = await fleet.launch(count, { ...NODE_DEFAULTS, ...sharedOptions(rest, count) });

  const firstSlot = (index: number): number => Math.round((index * SLOT_COUNT) / masters);
  for (const [index, node] of nodes.entries()) {
    await node.query('cluster', 'set-config-epoch', index + 1);
    if (index < masters) await node.query('cluster', 'addslotsrange', firstSlot(index), firstSlot(index + 1) - 1);
  }
  await introduce(nodes);

  const followers = nodes.slice(masters);
  for (const [index, node] of followers.entries()) {
    await node.query('cluster', 'replicate', await nodes[index % masters].query('cluster', 'myid'));
  }
  await waitForRoles(nodes, 'slave', followers.length);
  await waitForSync(followers);
  await waitForAll('the cluster is up', nodes, ['cluster', 'info'], isServing);
}

async function serves(node: Instance, key: string): Promise<boolean> {
  const slot = Number(await node.query('cluster', 'keyslot', encodeUtf8(key)));
  const ownLine = (await node.query('cluster', 'nodes')).match(/^.* myself,master .*$/m)?.[0] ?? '';
  const ranges = ownLine.split(' ').slice(FIELDS_BEFORE_SLOTS);
  const hasSlot = ranges
    .map((range) => range.split('-').map(Number))
    .some(([from, to = from]) => from <= slot && slot <= to);
  return hasSlot && isServing(await node.query('cluster', 'info'));
}

/** While two nodes claim the slot, one of them has yet to learn better. */
export function findMasterOf(fleet: Fleet, key: string): Promise<Instance> {
  return waitUntil(`a master serves '${key}'`, async () => {
    const roles = await Promise.all(fleet.instances.map((node) => node.query('role').catch(() => '')));
    const nodes = fleet.majoritySide(fleet.instances.filter((_, index) => roles[index].startsWith('master')));
    const claims = await Promise.all(nodes.map((node) => serves(node, key).catch(() => false)));
    const claimants = nodes.filter((_, index) => claims[index]);
    return claimants.length === 1 && claimants[0];
  });
}
