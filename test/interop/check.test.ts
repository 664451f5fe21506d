import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { check, fill, urlOf, writeFiles } from '../check/rig.ts';
import { ReplyError } from '../support/client.ts';
import { startPeer } from '../support/peers.ts';
import { freePort, waitFor } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

async function peerForTest(name, args = [], options = {}) {
  const server = await startPeer(name, ['--repl-diskless-sync-delay', 0, ...args], options);
  onTestFinished(() => server.stop());
  return { server, client: await server.connect() };
}

async function replicate(master) {
  const server = await serverForTest(['--replicaof', '127.0.0.1', master.port]);
  const client = await server.connect();
  await waitFor(async () => (await client.info('replication')).master_link_status === 'up');
  return { server, client };
}

describe.each(['redis6', 'redis72', 'redis74', 'redis8', 'valkey9'])('%s', (name) => {
  test('passes with the file that it has rewritten, and its copy is verified', async () => {
    const configFile = writeFiles({ 'redis.conf': 'user app on >word ~app:* +@read\n' });
    const { server, client } = await peerForTest(name, [], { configFile });
    await fill(client);
    await client.call('CONFIG', 'REWRITE');
    expect(readFileSync(configFile, 'utf8')).toContain('user default');
    expect(await check(urlOf(server), configFile, '--monitor', '0.1')).toMatchObject({
      obstacles: [],
      unchecked: [],
      code: 0,
    });

    const copy = await replicate(server);
    const compare = () => check(urlOf(server), '--compare', urlOf(copy.server));
    expect(await compare()).toMatchObject({ obstacles: [], code: 0, comparison: { keyCount: 12 } });
    await copy.client.pipeline([
      ['REPLICAOF', 'NO', 'ONE'],
      ['HSET', 'hash', 'element:9', 'w'],
      ['PERSIST', 'binary\xff\r\n\0'],
    ]);
    expect((await compare()).comparison.differentCount).toBe(2);
  });

  test("the estimate is within 15% of a replica's used_memory", async () => {
    const { server, client } = await peerForTest(name);
    const script = `for i = 1, 20000 do
      redis.call('SET', 'string:' .. i, string.rep('x', i % 300), 'EX', 9999)
      redis.call('HSET', 'hash:' .. i % 2000, 'field' .. i, string.rep('x', i % 80))
      redis.call('ZADD', 'zset:' .. i % 20, i, 'member' .. i)
      redis.call('SADD', 'set', 'member' .. i)
    end`;
    await client.call('EVAL', script, 0);
    const { data } = await check(urlOf(server));
    const { used_memory } = await (await replicate(server)).client.info('memory');
    expect(Math.abs(data.estimatedBytes / used_memory - 1)).toBeLessThan(0.15);
  });
});

test.each([
  ['redis8', 'commands', ['ARSET', 'k', 0, 'v']],
  ['redis8', 'types', ['VADD', 'k', 'VALUES', 2, 1, 0, 'element']],
  ['redis8', 'commands', ['HOTKEYS', 'GET']],
  ['redis8', 'options', ['XADD', 'k', 'IDMPAUTO', 'producer', '*', 'field', 'value']],
  ['redis8', 'options', ['ZUNION', 1, 'k', 'AGGREGATE', 'COUNT']],
  ['redis8', 'options', ['XADD', 'k', '*', 'IDMP', 'IDMPAUTO']],
  ['redis8', 'directives', ['CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lrm']],
  ['valkey9', 'commands', ['COMMANDLOG', 'LEN', 'slow']],
  ['valkey9', 'commands', ['CLIENT', 'IMPORT-SOURCE', 'OFF']],
  ['valkey9', 'users', ['ACL', 'SETUSER', 'app', 'db=1']],
])('%s: the check of %s objects to %j exactly if redthread refuses it', async (name, area, command) => {
  const [{ server, client }, own] = await Promise.all([peerForTest(name), serverForTest()]);
  const [ownReply] = await (await own.connect()).pipeline([command]);
  await client.call(...command);
  const sender = setInterval(() => client.send(...command), 20);
  const { obstacles, unchecked } = await check(urlOf(server), '--monitor', '0.3').finally(() => clearInterval(sender));
  expect(obstacles.some((obstacle) => obstacle.area === area)).toBe(ownReply instanceof ReplyError);
  expect(unchecked).toEqual([]);
});

test('a node of a cluster is checked and compared', async () => {
  const { server, client } = await peerForTest('redis8', [
    '--cluster-enabled',
    'yes',
    '--cluster-port',
    await freePort(),
  ]);
  await client.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  await waitFor(async () => (await client.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  await client.call('HSET', 'hash', 'field', 'value');
  expect(await check(urlOf(server))).toMatchObject({ obstacles: [], code: 0, data: { keyCount: 1 } });
  expect((await check(urlOf(server), '--compare', urlOf((await replicate(server)).server))).code).toBe(0);
});
