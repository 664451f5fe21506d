import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { encode } from '../support/client.ts';
import { peerProgram } from '../support/peers.ts';
import { freePort, launch, waitFor } from '../support/process.ts';
import { useServer } from '../support/server.ts';

const redis = useServer(['--maxmemory-policy', 'allkeys-lfu', '--lfu-log-factor', '0']);
const commandFor = (tool, args) =>
  [peerProgram('redis8', tool), '-h', '127.0.0.1', '-p', redis.server.port, ...args].map(String);

function run(tool, args, input) {
  const [program, ...rest] = commandFor(tool, args);
  return execFileSync(program, rest, { input, encoding: 'utf8', stdio: 'pipe' });
}

function addData() {
  return redis.client.pipeline([
    ['SET', 'text', 'x'.repeat(5000), 'EX', 1000],
    ['RPUSH', 'list', 1, 2, 3],
    ['SADD', 'set', 'a', 'b'],
    ['HSET', 'hash', 'f', 'v'],
    ['ZADD', 'zset', 1, 'a'],
    ['XADD', 'stream', '*', 'f', 'v'],
    ...new Array(20).fill(['LLEN', 'list']),
  ]);
}

test("redis-benchmark's default run completes", () => {
  const rows = run('redis-benchmark', ['-n', 2000, '-P', 8, '--csv']).trim().split('\n').slice(1);
  expect(rows.length).toBeGreaterThanOrEqual(20);
  expect(rows.filter((row) => !/^"[^"]+","(?:[1-9][\d.]*|inf)"/.test(row))).toEqual([]);
});

test('redis-cli surveys the keys', async () => {
  await addData();
  expect(run('redis-cli', ['--scan']).trim().split('\n').sort()).toEqual([
    'hash',
    'list',
    'set',
    'stream',
    'text',
    'zset',
  ]);
  expect(run('redis-cli', ['--bigkeys'])).toMatch(/Biggest +list found "list" has 3 items/);
  expect(run('redis-cli', ['--memkeys'])).toMatch(/Biggest string found "text" has 5\d\d\d bytes/);
  expect(run('redis-cli', ['--hotkeys'])).toMatch(/hot key found with counter: \d\d\s+keyname: "list"/);
});

test('redis-cli --pipe loads data', async () => {
  const input = Array.from({ length: 50_000 }, (_, index) => encode(['SET', index, index])).join('');
  expect(run('redis-cli', ['--pipe'], input)).toContain('errors: 0, replies: 50000');
  expect(await redis.call('DBSIZE')).toBe(50_000);
});

test('redis-cli --stat follows the server', async () => {
  await addData();
  const stat = launch(commandFor('redis-cli', ['--stat', '-i', '0.01']));
  onTestFinished(() => stat.child.kill());
  await waitFor(() => /^6 +[\d.]+[BKM] +2 +0 +\d+/m.test(stat.output));
});

test('the Prometheus exporter scrapes it without error', async () => {
  await addData();
  const address = `127.0.0.1:${await freePort()}`;
  const target = `redis://127.0.0.1:${redis.server.port}`;
  const args = [
    '-redis.addr',
    target,
    '-web.listen-address',
    address,
    '-export-client-list',
    '-check-keys',
    '*',
    '-check-streams',
    'stream',
  ];
  const exporter = launch(['prometheus-redis-exporter', ...args]);
  onTestFinished(() => exporter.child.kill());
  const metrics = await (await waitFor(() => fetch(`http://${address}/metrics`).catch(() => undefined))).text();
  for (const line of [
    'redis_up 1',
    'redis_exporter_last_scrape_error{err=""} 0',
    'redis_db_keys{db="db0"} 6',
    'redis_db_keys_expiring{db="db0"} 1',
  ]) {
    expect(metrics).toContain(`\n${line}\n`);
  }
  expect(metrics).toMatch(/^redis_commands_total\{cmd="rpush"\} \d+$/m);
  expect(exporter.output).not.toMatch(/level=(?:error|warn)/);
});
