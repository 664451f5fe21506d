// Runs a throwaway cluster on this machine until Ctrl-C. Arguments after `--` go to every node.
//   node scripts/local-cluster.js [--masters 3] [--replicas 1] [--port 7000] [-- --cluster-node-timeout 2000]
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const SLOT_COUNT = 16384;
const BUS_PORT_OFFSET = 10000;
const MAX_NODES = 100;
const HOST = '127.0.0.1';
const SERVER = fileURLToPath(new URL('../dist/cli.js', import.meta.url));

const option = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  options: { masters: option('3'), replicas: option('1'), port: option('7000') },
  allowPositionals: true,
});
const [masterCount, replicaCount, firstPort] = [values.masters, values.replicas, values.port].map(Number);
const nodeCount = masterCount * (1 + replicaCount);
const areWhole = Object.values(values).every((value) => /^\d+$/.test(value));
if (!areWhole || nodeCount < 1 || nodeCount > MAX_NODES || firstPort < 1 || firstPort + nodeCount > 55536) {
  console.error(`Give whole numbers, for 1 to ${MAX_NODES} nodes on ports up to 55535. --replicas is for each master.`);
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'redthread-cluster-'));
const firstSlotOf = (shard) => Math.round((shard * SLOT_COUNT) / masterCount);
const nodes = Array.from({ length: nodeCount }, (_, index) => ({
  id: randomBytes(20).toString('hex'),
  port: firstPort + index,
  shard: index % masterCount,
  slots: index < masterCount ? `${firstSlotOf(index)}-${firstSlotOf(index + 1) - 1}` : '',
}));

/** Each node starts from a nodes.conf that already describes the whole cluster. */
function nodesFileOf(myself) {
  const lines = nodes.map(({ id, port, shard, slots }) => {
    const role = `${id === myself.id ? 'myself,' : ''}${slots ? 'master -' : `slave ${nodes[shard].id}`}`;
    return `${id} ${HOST}:${port}@${port + BUS_PORT_OFFSET} ${role} 0 0 ${shard + 1} connected ${slots}\n`;
  });
  return lines.join('');
}

function start(node) {
  const dir = join(folder, `${node.port}`);
  mkdirSync(dir);
  writeFileSync(join(dir, 'nodes.conf'), nodesFileOf(node));
  const settings = ['--cluster-enabled', 'yes', '--bind', HOST, '--port', node.port, '--dir', dir, '--save', ''];
  const child = spawn(process.execPath, [SERVER, ...settings, ...positionals], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines = createInterface(child.stdout).on('line', (line) => {
    if (line.includes(' # ') && !isStopping) console.log(`[${node.port}] ${line}`);
  });
  const isUp = new Promise((resolve) =>
    lines.on('line', (line) => line.endsWith('state changed: ok') && resolve(true)),
  );
  const exited = once(child, 'close');
  return { ...node, child, exited, isUp: Promise.race([isUp, exited.then(() => false)]) };
}

let isStopping = false;
const servers = nodes.map(start);

/** The data is thrown away, so there is nothing to wait for. */
function stop() {
  isStopping = true;
  for (const { child } of servers) child.kill('SIGKILL');
}
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);

const comeUp = async ({ isUp }) => {
  if (!(await isUp)) throw new Error('A node did not start.');
};
try {
  await Promise.all(servers.map(comeUp));
  for (const { port, child, shard, slots } of servers) {
    console.log(`${HOST}:${port}  pid ${child.pid}  ${slots ? `slots ${slots}` : `replica of ${nodes[shard].port}`}`);
  }
  console.log('The cluster is up. Ctrl-C stops it and deletes its data.');
} catch (error) {
  if (!isStopping) console.error(error.message);
  process.exitCode = isStopping ? 0 : 1;
  stop();
}
await Promise.all(servers.map(({ exited }) => exited));
rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
