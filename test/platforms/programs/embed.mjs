// Tries one part of the embedding API on whatever runs it, in the working folder. It must then end by itself.
import assert from 'node:assert/strict';
import { closeSync, existsSync, openSync, readdirSync, readlinkSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis } from 'ioredis';
import { attach, open, startCluster, startSentinel, startServer } from '../../../dist/index.js';

const LARGE = Buffer.alloc(20_000_000, 'abc');

async function using(options, use) {
  const client = new Redis({ ...options, retryStrategy: () => null }).on('error', () => {});
  try {
    return await use(client);
  } finally {
    client.disconnect();
  }
}

async function until(check) {
  while (!(await check())) await sleep(10);
}

/** Those in the working folder that this process has open. */
function openFiles() {
  if (process.platform !== 'linux') return [];
  const targetOf = (fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`);
    } catch {
      return '';
    }
  };
  return readdirSync('/proc/self/fd')
    .map(targetOf)
    .filter((path) => path.startsWith(`${process.cwd()}/`));
}

async function server() {
  const unixsocket = process.platform === 'win32' ? '\\\\.\\pipe\\redthread-test' : 'socket';
  const redis = await startServer({ dir: '.', unixsocket, 'busy-reply-threshold': 10 });
  const { port } = redis;
  await redis.clock.freeze();
  await using({ path: unixsocket }, async (client) => {
    await client.set('brief', 'v', 'EX', 10);
    await client.set('large', LARGE);
    assert.equal(await client.eval("return redis.call('JSON.SET', 'json', '$', '[1]')", 0), 'OK');
    if (process.platform === 'win32') {
      await client.save();
      const reader = openSync('dump.rdb', 'r');
      await assert.rejects(client.save());
      closeSync(reader);
      await client.save();
    }
    await client.bgrewriteaof();
    await until(async () => (await client.info('persistence')).includes('aof_rewrite_in_progress:0'));
    assert.match(await client.info('persistence'), /aof_last_bgrewrite_status:ok/);
    await using({ port }, async (listener) => {
      await listener.subscribe('news');
      const heard = new Promise((resolve) => listener.on('message', (_, message) => resolve(message)));
      await client.publish('news', 'hello');
      assert.equal(await heard, 'hello');
    });
  });
  await assert.rejects(startServer({ dir: '.' }), /in use by another server/);
  await redis.clock.advance(4000);
  await redis.restart();

  await using({ port }, async (client) => {
    await client.set('last', 'write');
    await using({ port }, async (stuck) => {
      stuck.eval('while true do end', 0).catch(() => {});
      await until(() =>
        client.ping().then(
          () => false,
          ({ message }) => message.startsWith('BUSY'),
        ),
      );
      await redis.kill();
    });
  });
  await redis.restart();
  await using({ port }, async (client) => {
    assert.deepEqual([await client.ttl('brief'), await client.get('last')], [6, 'write']);
    assert.ok(LARGE.equals(await client.getBuffer('large')));
  });
  await redis.stop();
  await until(() => openFiles().length === 0);
  await assert.rejects(startServer({ maxmemroy: 1 }), /maxmemroy/);

  const brief = await startServer({ appendonly: true });
  await brief.stop();
  assert.equal(existsSync(brief.dir), false);
}

async function database() {
  const db = await open('data');
  await db.call('SET', 'large', LARGE);
  const popped = db.call('BLPOP', 'list', 0);
  await assert.rejects(open('data'), { code: 'REDTHREAD_LOCKED' });
  const attached = await attach('data');
  await attached.call('RPUSH', 'list', 'element');
  assert.deepEqual(await popped, ['list', 'element']);
  assert.ok(LARGE.equals(await using({ path: db.path }, (client) => client.getBuffer('large'))));
  await attached.close();
  await db.close();

  // Each run is left open, and the next must find its write.
  const again = await open('data');
  assert.equal(await again.call('GET', 'large'), LARGE.toString());
  writeSync(1, `run ${await again.call('INCR', 'runs')} `);
}

async function cluster() {
  const group = await startCluster({ masters: 3, replicas: 1 });
  const client = new Cluster(group.addresses);
  await client.set('k', 'v');
  client.disconnect();
  const master = await group.masterOf('k');
  await using({ port: master.port }, (direct) =>
    direct
      .multi()
      .set('k', 'v')
      .exec()
      .then(() => direct.wait(1, 0)),
  );
  await master.kill();
  const heir = await group.masterOf('k');
  await using({ port: heir.port }, (direct) => until(async () => (await direct.get('k').catch(() => null)) === 'v'));
  await master.restart();
  await using({ port: master.port }, (direct) => until(async () => (await direct.role())[0] === 'slave'));
  await group.stop();
}

async function sentinel() {
  const group = await startSentinel({ replicas: 1, sentinels: 3 });
  const master = await group.master();
  await using({ port: master.port }, async (client) => {
    await client.set('k', 'v');
    await client.wait(1, 0);
  });
  await master.kill();
  const { port } = await group.master();
  assert.equal(await using({ port }, (client) => client.get('k')), 'v');
  await group.sentinels[0].restart();
  await group.stop();
}

await { server, database, cluster, sentinel }[process.argv[2]]();
writeSync(1, 'done\n');
