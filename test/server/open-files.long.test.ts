import { existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { startNode } from '../support/cluster.ts';
import { freePort, launch, REDTHREAD, scratchFolder, waitFor } from '../support/process.ts';
import { describeInBothModes, ON_CORE, serverForTest } from '../support/server.ts';

const limitedTo = (count) => ['sh', '-c', `ulimit -n ${count} && exec "$@"`, 'sh', ...REDTHREAD];
const LOOP = 'local n = 0 for i = 1, 3e6 do n = n + #tostring(i % 7) end return n';

describeInBothModes('under a low limit on open files', (mode) => {
  test('a crowd is turned away, and the server goes on with all its work', async () => {
    const target = await serverForTest();
    const server = await serverForTest([...mode, '--save', '900 1'], { command: limitedTo(256) });
    const client = await server.connect();
    const crowd = await Promise.all(Array.from({ length: 400 }, server.connect));
    const maxClients = Number((await client.call('CONFIG', 'GET', 'maxclients'))[1]);
    expect(server.output).toContain(`maximum open files is 256. maxclients has been reduced to ${maxClients} `);

    const refusals = [];
    for (const member of crowd) void member.closed.then((text) => refusals.push(text));
    await waitFor(() => refusals.length === crowd.length + 1 - maxClients);
    expect(new Set(refusals)).toEqual(new Set(['-ERR max number of clients reached\r\n']));
    await waitFor(async () => (await client.info()).rejected_connections === `${refusals.length}`);
    await expect(client.call('CONFIG', 'SET', 'maxclients', maxClients + 1)).rejects.toThrow(`try with ${maxClients}`);

    await client.call('MSET', 'moved', 1, 'kept', 2);
    expect(await client.call('MIGRATE', '127.0.0.1', target.port, 'moved', 0, 30_000)).toBe('OK');
    await client.call('CONFIG', 'SET', 'appendonly', 'yes');
    await waitFor(async () => (await client.info()).aof_rewrite_in_progress === '0');
    expect((await client.info()).aof_last_bgrewrite_status).toBe('ok');
    server.child.kill('SIGTERM');
    expect(await server.exited).toBe(0);
    expect(existsSync(join(server.dir, 'dump.rdb'))).toBe(true);
  });
});

test('a limit that leaves no room for a client is refused at the start', async () => {
  const server = launch([...limitedTo(100), '--port', await freePort(), '--bind', '127.0.0.1', '--io-threads', 2]);
  expect(await server.exited).toBe(1);
  expect(server.output).toMatch(/'ulimit -n' of 100 is not enough .* at least \d+/);
});

test('no command ends a server whose process has no descriptor left', async () => {
  const preload = join(scratchFolder(), 'hoard.cjs');
  const hoard = "try { for (;;) require('fs').openSync(__filename); } catch { console.log('Exhausted'); }";
  writeFileSync(preload, `process.on('SIGUSR2', () => { ${hoard} });`);
  const node = await startNode(ON_CORE, { command: limitedTo(256), env: { NODE_OPTIONS: `--require "${preload}"` } });
  onTestFinished(() => node.stop());
  node.child.kill('SIGUSR2');
  await waitFor(() => node.output.includes('Exhausted'));

  expect(await node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383)).toBe('OK');
  await waitFor(async () => (await node.client.raw('SET', 'k', 1)) === '+OK\r\n');
  expect(await node.call('INFO', 'everything')).toContain('used_memory_rss');
  expect(await node.call('EVAL', LOOP, 0)).toBe(3e6);
  await node.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('one', function() return 1 end)");
  expect(await node.call('FCALL', 'one', 0)).toBe(1);
  await expect(node.call('MIGRATE', '127.0.0.1', node.port, 'k', 0, 100)).rejects.toThrow('IOERR');
  await node.client.pipeline([
    ['SAVE'],
    ['BGSAVE'],
    ['BGREWRITEAOF'],
    ['CONFIG', 'SET', 'appendonly', 'yes'],
    ['MEMORY', 'DOCTOR'],
  ]);
  expect(await node.call('GET', 'k')).toBe('1');
});

describe.runIf(process.platform === 'linux')('a child process', () => {
  test("inherits no client's socket", async () => {
    const server = await serverForTest();
    const [client, victim] = [await server.connect(), await connect(server.port)];
    const id = await victim.call('CLIENT', 'ID');
    await client.call('BGSAVE');
    const tasks = `/proc/${server.child.pid}/task`;
    const childrenOf = (task) => readFileSync(`${tasks}/${task}/children`, 'latin1');
    const writer = (await waitFor(() => readdirSync(tasks).map(childrenOf).join(''))).trim();
    const inherited = readdirSync(`/proc/${writer}/fd`).filter((descriptor) => descriptor > 2);
    const isSocket = (descriptor) =>
      existsSync(`/proc/${writer}/fd/${descriptor}`) &&
      readlinkSync(`/proc/${writer}/fd/${descriptor}`).startsWith('socket:');
    expect(inherited.filter(isSocket)).toEqual([]);
    await client.call('CLIENT', 'KILL', 'ID', id);
    expect(await victim.closed).toBe('');
  });
});
