import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Endpoints } from '../../src/cluster/endpoints.ts';
import { FileStorage } from '../../src/cluster/file-storage.ts';
import { Config } from '../../src/config/config.ts';
import { clusterInfo, formCluster, startNode, viewOf } from '../support/cluster.ts';
import { freePort, scratchFolder, waitFor } from '../support/process.ts';
import { ON_CORE, serverForTest } from '../support/server.ts';
import { connectTls, TLS_ARGS, tlsClientOptions } from '../support/tls.ts';

async function nodeForTest(args = [], options = {}) {
  const node = await startNode([...ON_CORE, ...args], options);
  onTestFinished(() => node.stop());
  return node;
}

function folderForTest() {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

test('outside cluster mode, its commands say so', async () => {
  const client = await (await serverForTest(ON_CORE)).connect();
  for (const command of [['CLUSTER', 'INFO'], ['ASKING'], ['READONLY']]) {
    expect(await client.raw(...command)).toBe('-ERR This instance has cluster support disabled\r\n');
  }
});

test('a node serves keys only while every slot has a master, unless told otherwise', async () => {
  const node = await nodeForTest();
  await expect(node.call('GET', 'b')).rejects.toThrow('CLUSTERDOWN Hash slot not served');
  await expect(node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 9, 9, 10)).rejects.toThrow('Slot 9 specified multiple times');
  await node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  const popped = (await node.connect()).raw('BLPOP', 'b', 0);
  await waitFor(async () => (await node.client.info('clients')).blocked_clients === '1');
  await node.call('CLUSTER', 'DELSLOTS', 0);
  expect(await popped).toBe('-CLUSTERDOWN The cluster is down\r\n');
  await node.call('CONFIG', 'SET', 'cluster-allow-reads-when-down', 'yes');
  expect(await node.call('GET', 'b')).toBe(null);
  await expect(node.call('SET', 'b', 1)).rejects.toThrow('only accepts read commands');
  await node.call('CONFIG', 'SET', 'cluster-require-full-coverage', 'no');
  await waitFor(async () => (await clusterInfo(node)).cluster_state === 'ok');
  expect(await node.call('SET', 'b', 1)).toBe('OK');
});

test('what a node has acknowledged survives a kill, and no second node can use its file', async () => {
  const dir = folderForTest();
  const node = await nodeForTest([], { dir });
  await node.call('CLUSTER', 'ADDSLOTS', 5, 6, 9);
  await node.call('CLUSTER', 'BUMPEPOCH');
  await expect(startNode(['--dbfilename', 'other.rdb'], { dir })).rejects.toThrow(/already used by a different/);
  await node.stop('SIGKILL');
  expect((await viewOf(await nodeForTest([], { dir })))[node.id]).toMatchObject({ epoch: 1, slots: ['5-6', '9'] });
});

test('the latest text of nodes.conf is loaded, unless it is torn or was written beside another file', () => {
  const path = join(folderForTest(), 'nodes.conf');
  const storage = new FileStorage(path);
  const reader = new FileStorage(path);
  onTestFinished(() => [storage, reader].map((each) => each.release()));
  storage.save('saved');
  storage.saveRecent('a long recent one');
  storage.saveRecent('recent');
  expect([reader.load(), readFileSync(path, 'latin1')]).toEqual(['recent', 'saved']);
  const recent = readFileSync(`${path}.recent`, 'latin1');
  writeFileSync(`${path}.recent`, recent.replace('recent', 'rec\0\0t'));
  expect(reader.load()).toBe('saved');
  storage.save('saved again');
  expect(existsSync(`${path}.recent`)).toBe(false);
  writeFileSync(`${path}.recent`, recent);
  expect(reader.load()).toBe('saved again');
});

test('the announced bus port stays when the port for clients changes', () => {
  const config = new Config([{ words: ['port', '7000'], origin: 'test' }]);
  const endpoints = new Endpoints(config);
  config.setting('port').parse(['7001'], false);
  expect(endpoints.announced).toMatchObject({ port: 7001, busPort: 17000 });
});

test('a damaged nodes.conf stops the start, and is left as it is', async () => {
  const dir = folderForTest();
  writeFileSync(join(dir, 'nodes.conf'), 'half a line');
  await expect(startNode([], { dir })).rejects.toThrow(/corrupted cluster config file.*line 1: too few fields/);
  expect(readFileSync(join(dir, 'nodes.conf'), 'latin1')).toBe('half a line');
});

test('the bus runs over TLS, demands a certificate, and clients are told ports of their own kind', async () => {
  const tlsPorts = [await freePort(), await freePort()];
  const args = [...TLS_ARGS, '--tls-cluster', 'yes', '--tls-auth-clients', 'no'];
  const nodes = await Promise.all(tlsPorts.map((port) => nodeForTest([...args, '--tls-port', port])));
  await formCluster(nodes);
  const secure = connectTls(tlsPorts[0]);
  onTestFinished(() => secure.close());
  await expect(secure.call('GET', 'a')).rejects.toThrow(`127.0.0.1:${tlsPorts[1]}`);
  await expect(nodes[0].call('GET', 'a')).rejects.toThrow(`127.0.0.1:${nodes[1].port}`);
  expect(await connectTls(nodes[0].busPort, tlsClientOptions()).closed).toBe('');
});
