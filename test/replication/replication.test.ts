import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, scratchFolder, waitFor } from '../support/process.ts';
import {
  caughtUp,
  follow,
  startNode,
  startNodes,
  startPair,
  syncCounts,
  waitForField,
} from '../support/replication.ts';
import { TLS_ARGS } from '../support/tls.ts';

const LIBRARY =
  "#!lua name=lib\nredis.register_function{function_name='one', callback=function() return 1 end, flags={'no-writes'}}";

function folderForTest() {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

async function expectSameData(master, ...replicas) {
  for (const replica of replicas) {
    await caughtUp(master, replica);
    expect(await replica.call('DEBUG', 'DIGEST')).toBe(await master.call('DEBUG', 'DIGEST'));
  }
}

test('a chain gets the data, the functions and the writes made during its syncs, and survives a promotion', async () => {
  const [a, b, c] = await startNodes(3);
  await a.client.pipeline([
    ['SELECT', 2],
    ['DEBUG', 'POPULATE', 20_000],
    ['FUNCTION', 'LOAD', LIBRARY],
  ]);
  await a.call('CONFIG', 'SET', 'repl-diskless-sync', 'no');
  for (const [replica, master] of [
    [b, a],
    [c, b],
  ]) {
    await replica.call('REPLICAOF', '127.0.0.1', master.port);
    await waitFor(async () => {
      await a.call('EVAL', "redis.call('RPUSH', 'list', redis.call('INCR', 'count'))", 0);
      return (await replica.info('replication')).master_link_status === 'up';
    });
  }
  await a.call('INCR', 'count');
  await expectSameData(a, b, c);
  expect(await c.call('FCALL', 'one', 0)).toBe(1);
  const offset = Number((await a.info()).master_repl_offset);
  expect(await b.call('ROLE')).toEqual(['slave', '127.0.0.1', a.port, 'connected', offset]);
  expect(await a.call('ROLE')).toEqual(['master', offset, [['127.0.0.1', String(b.port), expect.any(String)]]]);

  await b.call('REPLICAOF', 'NO', 'ONE');
  await b.call('SET', 'promoted', 1);
  await follow(a, b);
  await expectSameData(b, a, c);
  expect(await syncCounts(b)).toEqual({ full: 1, partial: 2 });
});

test('an old master that has writes of its own gets a full sync', async () => {
  const { master, replica } = await startPair();
  await replica.call('REPLICAOF', 'NO', 'ONE');
  await master.call('SET', 'a', 'lost');
  await replica.call('SET', 'a', 'kept');
  await follow(master, replica);
  expect([await master.call('GET', 'a'), await syncCounts(replica)]).toEqual(['kept', { full: 1, partial: 0 }]);
});

test('after a restart from its dump, either side goes on without a full sync', async () => {
  const masterOptions = { dir: folderForTest(), port: await freePort() };
  const configFile = join(folderForTest(), 'redis.conf');
  writeFileSync(configFile, '');
  const replicaOptions = { dir: folderForTest(), configFile };
  const [master, replica] = await Promise.all([startNode([], masterOptions), startNode([], replicaOptions)]);
  await follow(replica, master);
  await replica.call('CONFIG', 'REWRITE');
  expect(readFileSync(configFile, 'latin1')).toContain(`replicaof 127.0.0.1 ${master.port}\n`);
  await master.call('DEBUG', 'SET-ACTIVE-EXPIRE', 0);
  await master.client.pipeline([
    ['SELECT', 1],
    ['SET', 'kept', 1],
    ['SET', 'expiring', 1, 'PX', 1],
  ]);
  await caughtUp(master, replica);
  replica.client.send('SHUTDOWN', 'SAVE');
  await replica.exited;
  await master.call('INCR', 'kept');
  const replicaAgain = await startNode([], replicaOptions);
  await expectSameData(master, replicaAgain);
  expect(await syncCounts(master)).toEqual({ full: 1, partial: 1 });

  master.client.send('SHUTDOWN', 'SAVE');
  await master.exited;
  const masterAgain = await startNode([], masterOptions);
  await caughtUp(masterAgain, replicaAgain);
  expect((await replicaAgain.info()).db1).toMatch(/^keys=1,/);
  expect(await syncCounts(masterAgain)).toEqual({ full: 0, partial: 1 });
});

test('FAILOVER swaps the roles, loses no write, and refuses those that it held back', async () => {
  const { master, replica } = await startPair();
  const writer = await master.connect();
  await writer.call('INCR', 'count');
  replica.child.kill('SIGSTOP');
  await master.call('FAILOVER', 'TO', '127.0.0.1', replica.port);
  await master.call('FAILOVER', 'ABORT');
  await writer.call('INCR', 'count');
  await master.call('FAILOVER');
  writer.send('INCR', 'count');
  await waitForField(master, 'blocked_clients', 1);
  replica.child.kill('SIGCONT');
  await expect(writer.read()).rejects.toThrow('READONLY');
  expect(await replica.call('INCR', 'count')).toBe(3);
  await expectSameData(replica, master);
  expect(await syncCounts(replica)).toEqual({ full: 0, partial: 1 });
});

test('WAITAOF, min-replicas-to-write and a shutdown all wait for the replica', async () => {
  const durable = ['--appendonly', 'yes', '--appendfsync', 'always'];
  const [master, replica] = await startNodes(2, durable);
  await master.call('CONFIG', 'SET', 'min-replicas-to-write', 1);
  await expect(master.call('SET', 'k', 1)).rejects.toThrow('NOREPLICAS');
  await follow(replica, master);
  await master.call('SET', 'k', 1);
  expect(await master.call('WAITAOF', 1, 1, 0)).toEqual([1, 1]);

  replica.child.kill('SIGSTOP');
  await master.call('SET', 'k', 2);
  expect(await master.call('WAITAOF', 1, 1, 20)).toEqual([1, 0]);
  (await master.connect()).send('SHUTDOWN');
  await waitFor(async () => (await master.info()).shutdown_in_milliseconds);
  replica.child.kill('SIGCONT');
  expect(await master.exited).toBe(0);
  expect(master.output).toContain('1 of 1 replicas are in sync');
});

test('a replica connects over TLS, as a user who may only replicate', async () => {
  const tlsPort = await freePort();
  const [master, replica] = await Promise.all([
    startNode([...TLS_ARGS, '--tls-port', tlsPort]),
    startNode([...TLS_ARGS, '--tls-replication', 'yes', '--masteruser', 'copy', '--masterauth', 'secret']),
  ]);
  await master.call('ACL', 'SETUSER', 'copy', 'on', '>secret', '+psync', '+replconf', '+ping');
  await master.call('CONFIG', 'SET', 'requirepass', 'other');
  await master.call('DEBUG', 'POPULATE', 1000);
  await replica.call('REPLICAOF', '127.0.0.1', tlsPort);
  await caughtUp(master, replica);
  // More than it reads ahead while it is paused.
  await replica.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  await master.client.pipeline(Array.from({ length: 300 }, (_, index) => ['SET', index, `${index},`.repeat(2000)]));
  await replica.call('CLIENT', 'UNPAUSE');
  await expectSameData(master, replica);
  expect(await master.call('CLIENT', 'LIST', 'TYPE', 'replica')).toContain('user=copy');
});
