// Cluster nodes as child processes. Each has a free port for its bus, and a connection in `call`.
import { SLOT_COUNT, slotOf } from '../../src/bytes/hash-slot.ts';
import { Slice } from '../../src/bytes/slice.ts';
import { freePort, startServer, waitFor } from './process.ts';

export const slotOfKey = (key) => slotOf(Slice.of(key));

/** `options` are those of `startServer`, and `busPort`. */
export async function startNode(args = [], options = {}, attempt = 1) {
  const busPort = options.busPort ?? (await freePort());
  const settings = ['--cluster-enabled', 'yes', '--cluster-port', busPort, '--enable-debug-command', 'local'];
  const quickSync = ['--repl-diskless-sync-delay', 0, '--repl-ping-replica-period', 1];
  let server;
  try {
    server = await startServer([...settings, ...quickSync, ...args], options);
  } catch (error) {
    if (attempt === 3 || !/already in use/.test(error.message)) throw error;
    return startNode(args, options, attempt + 1);
  }
  const client = await server.connect();
  const call = (...command) => client.call(...command);
  return Object.assign(server, { busPort, client, call, id: await call('CLUSTER', 'MYID') });
}

export async function clusterInfo(node) {
  const lines = (await node.call('CLUSTER', 'INFO')).trim().split('\r\n');
  return Object.fromEntries(lines.map((line) => line.split(':')));
}

/** The lines of CLUSTER NODES, by id. */
export async function viewOf(node) {
  const lines = (await node.call('CLUSTER', 'NODES')).trim().split('\n');
  const entries = lines.map((line) => {
    const [id, address, flags, masterId, , , epoch, link, ...slots] = line.split(' ');
    return [id, { address, flags: flags.split(','), masterId, epoch: Number(epoch), link, slots }];
  });
  return Object.fromEntries(entries);
}

/** Waits until the nodes are up, and agree on each other's roles, epochs and slots. */
export function waitForAgreement(nodes) {
  const describe = async (node) => {
    const view = Object.entries(await viewOf(node));
    return view.map(([id, { masterId, epoch, slots }]) => `${id} ${masterId} ${epoch} ${slots}`).sort();
  };
  return waitFor(async () => {
    const states = await Promise.all(nodes.map(clusterInfo));
    const views = await Promise.all(nodes.map(describe));
    return states.every((info) => info.cluster_state === 'ok') && new Set(views.map(String)).size === 1;
  });
}

export async function waitForSync(replica, master) {
  await waitFor(async () => {
    const { master_link_status, master_port } = await replica.client.info('replication');
    return master_link_status === 'up' && Number(master_port) === master.port;
  });
}

/** Shares the slots evenly among the masters. Replica n follows master n. */
export async function formCluster(masters, replicas = []) {
  const nodes = [...masters, ...replicas];
  const bound = (index) => Math.round((index * SLOT_COUNT) / masters.length);
  for (const [index, node] of nodes.entries()) await node.call('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
  for (const [index, master] of masters.entries()) {
    await master.call('CLUSTER', 'ADDSLOTSRANGE', bound(index), bound(index + 1) - 1);
  }
  for (const [index, node] of nodes.entries()) {
    for (const other of nodes.slice(index + 1))
      await node.call('CLUSTER', 'MEET', '127.0.0.1', other.port, other.busPort);
  }
  await waitForAgreement(nodes);
  for (const [index, replica] of replicas.entries()) await replica.call('CLUSTER', 'REPLICATE', masters[index].id);
  for (const [index, replica] of replicas.entries()) await waitForSync(replica, masters[index]);
  await waitForAgreement(nodes);
}
