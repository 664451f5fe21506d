// A replica, against a master that sends exactly what each test says.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { encode } from '../support/client.ts';
import { waitFor } from '../support/process.ts';
import { asNode, QUIET, rdbOf, startFakeMaster, startNode, waitForField } from '../support/replication.ts';
import { useServer } from '../support/server.ts';

const context = useServer(QUIET);
const stream = (...commands) => commands.map((command) => encode(command.split(' '))).join('');
let replica;
let master;
let streamCount = 0;
let id;

beforeEach(async () => {
  [replica, master] = [await asNode(context.server), await startFakeMaster()];
  id = String(++streamCount).padStart(40, 'a');
  return async () => {
    const client = await context.connect();
    await client.call('REPLICAOF', 'NO', 'ONE');
    await client.call('CONFIG', 'SET', 'propagation-error-behavior', 'stop', 'replica-read-only', 'yes');
    await client.call('CONFIG', 'SET', 'maxmemory', 0, 'repl-diskless-load', 'disabled');
    for (const name of safetyCopies()) rmSync(join(replica.dir, name));
  };
});

async function connect() {
  await replica.call('REPLICAOF', '127.0.0.1', master.port);
  return master.accept();
}

async function syncWith(...databases) {
  const link = await connect();
  const rdb = rdbOf(...databases);
  link.write(`+FULLRESYNC ${id} 100\r\n$${rdb.length}\r\n${rdb}`);
  await waitFor(() => link.heard.includes(stream('REPLCONF ACK 100')));
  return link;
}

/** Sends commands, and waits until the replica has applied them. */
async function apply(link, ...commands) {
  const offset = Number((await replica.info()).slave_repl_offset) + stream(...commands).length;
  link.write(stream(...commands));
  await waitForField(replica, 'slave_repl_offset', offset);
}

const safetyCopies = () => readdirSync(replica.dir).filter((name) => name.startsWith('before-sync-'));

test('a transaction that is cut off has no effect, and is asked for again from its start', async () => {
  const link = await syncWith({ a: '1' });
  const whole = stream('SELECT 3', 'SET b 2');
  const transaction = stream('MULTI', 'INCR b', 'INCR b', 'EXEC');
  link.write(whole + transaction.slice(0, -9));
  await waitForField(replica, 'slave_read_repl_offset', 100 + whole.length + transaction.length - 9);
  link.close();
  const next = await master.accept();
  expect(next.request).toEqual(['PSYNC', id, String(101 + whole.length)]);
  next.write(`+CONTINUE\r\n${transaction}`);
  await waitForField(replica, 'slave_repl_offset', 100 + whole.length + transaction.length);
  expect(
    await replica.client.pipeline([
      ['GET', 'a'],
      ['SELECT', 3],
      ['GET', 'b'],
    ]),
  ).toEqual(['1', 'OK', '4']);
});

test.each([
  ['an unknown command', ['GRAPH.SET k $ 1'], 'unknown command'],
  ['a command that fails', ['LPUSH a x'], 'WRONGTYPE'],
  ['a failure inside a transaction', ['MULTI', 'SET c 1', 'LPUSH a x', 'EXEC'], 'WRONGTYPE'],
  ['a database that it lacks', ['SELECT 99'], 'out of range'],
])('%s stops the replica, which says why and needs a full sync', async (_, commands, reason) => {
  const link = await syncWith({ a: '1' });
  link.write(stream('SET before 1', ...commands, 'SET after 1'));
  await link.closed;
  expect(await replica.info()).toMatchObject({
    master_link_status: 'down',
    master_link_stop_reason: expect.stringContaining(reason),
    slave_priority: '0',
  });
  expect(await replica.call('MGET', 'before', 'after')).toEqual(['1', null]);
  expect((await connect()).request).toEqual(['PSYNC', '?', '-1']);
});

test('a damaged HyperLogLog, at which the master failed too, does not stop it', async () => {
  const damaged = `HYLL\x01${'\0'.repeat(10)}\x80\x7f\xff\x7f\xff`;
  await apply(await syncWith({ h: damaged }), 'PFMERGE h h');
  await waitFor(() => /CRITICAL.*PFMERGE.*INVALIDOBJ/.test(replica.output));
});

test.each([
  ['told to ignore failures', 'ignore', 'yes'],
  ['told to panic, but writable', 'panic', 'no'],
])('when %s, it logs and counts them', async (_, behavior, isReadOnly) => {
  await replica.call('CONFIG', 'SET', 'propagation-error-behavior', behavior, 'replica-read-only', isReadOnly);
  await replica.call('CONFIG', 'RESETSTAT');
  await apply(await syncWith({}), 'NO-SUCH-THING', 'SET after 1');
  expect(await replica.info()).toMatchObject({ master_link_status: 'up', unexpected_error_replies: '1' });
  await waitFor(() => /CRITICAL.*NO-SUCH-THING/.test(replica.output));
});

test.each([
  ['cut short', (rdb) => `$${rdb.length}\r\n${rdb.slice(0, 20)}`, 0],
  ['damaged', (rdb) => `$20\r\n${rdb.slice(0, 20)}`, 0],
  ['damaged, and has no room beside the old data,', (rdb) => `$25\r\n${rdb.slice(0, 25)}`, 1],
])('a snapshot that is %s leaves the old data, and no file', async (_, transfer, maxmemory) => {
  await replica.call('MSET', ...[...'abcde'].flatMap((key) => [key, 'old']));
  await replica.call('CONFIG', 'SET', 'maxmemory', maxmemory);
  const link = await connect();
  const logged = replica.output.length;
  link.socket.end(`+FULLRESYNC ${id} 0\r\n${transfer(rdbOf({ first: '1', second: '2' }))}`, 'latin1');
  await waitFor(() => replica.output.includes('Error condition', logged));
  expect((await replica.call('KEYS', '*')).sort()).toEqual([...'abcde']);
  expect(readdirSync(replica.dir).filter((name) => /^(?:temp|before-sync)/.test(name))).toEqual([]);
});

test('with swapdb, it is loading from the first byte of an unrelated snapshot until that is cut', async () => {
  await replica.call('SET', 'old', '1');
  await replica.call('CONFIG', 'SET', 'repl-diskless-load', 'swapdb');
  const link = await connect();
  link.write(`+FULLRESYNC ${id} 0\r\n$100\r\nREDIS`);
  await waitForField(replica, 'loading', 1);
  link.close();
  await master.accept();
  expect(await replica.call('GET', 'old')).toBe('1');
});

test('without room for both, the old data waits on disk while the new is loaded', async () => {
  await replica.call('SET', 'old', 'x'.repeat(1_000_000));
  await replica.call('CONFIG', 'SET', 'maxmemory', '1500kb');
  const logged = replica.output.length;
  await syncWith({ new: '1' });
  await waitFor(() => replica.output.includes('The old data is in', logged));
  expect([await replica.call('KEYS', '*'), safetyCopies()]).toEqual([['new'], []]);
});

test('before an empty master with another history wipes it, it keeps its data in a file', async () => {
  await replica.call('MSET', 'a', '1', 'b', '2');
  await syncWith({ c: '3' });
  expect(safetyCopies()).toEqual([]);
  await replica.call('REPLICAOF', 'NO', 'ONE');
  id = 'b'.repeat(40);
  await syncWith({});
  const [name] = safetyCopies();
  await waitFor(() => replica.output.includes(name));
  expect(await replica.call('DBSIZE')).toBe(0);
  const restored = await startNode(['--dbfilename', name], { dir: replica.dir });
  expect(await restored.call('KEYS', '*')).toEqual(['c']);
});

test.each([
  ['keeps a copy if the new data is little in all', [{ a: '1' }], 1],
  ['keeps none if it is little only in the first', [{ a: '1' }, { b: '1', c: '1' }], 0],
])('with its data in a later database, it %s', async (_, databases, copyCount) => {
  await replica.client.pipeline([
    ['SELECT', 1],
    ['MSET', 'w', 1, 'x', 1, 'y', 1, 'z', 1],
  ]);
  await syncWith(...databases);
  expect(safetyCopies()).toHaveLength(copyCount);
});

test('a key whose time is up is hidden from clients, and is alive to the master', async () => {
  const link = await syncWith({});
  await apply(link, 'SET k 1 PXAT 1000');
  expect(await replica.client.pipeline([['GET', 'k'], ['DBSIZE']])).toEqual([null, 1]);
  await apply(link, 'INCR k', 'PERSIST k');
  expect(await replica.call('GET', 'k')).toBe('2');
});

test('it refuses writes unless it is writable, and then expires its own keys', async () => {
  await apply(await syncWith({}), 'SET theirs 1 PXAT 1000');
  await expect(replica.call('SET', 'k', 1)).rejects.toThrow('READONLY');
  await expect(replica.call('EVAL', 'return redis.call("SET", "k", 1)', 0)).rejects.toThrow('READONLY');
  await replica.call('CONFIG', 'SET', 'replica-read-only', 'no');
  await replica.call('SET', 'ours', 1, 'PX', 1);
  await waitFor(async () => (await replica.call('DBSIZE')) === 1);
});

test('it can refuse to serve stale data', async () => {
  await replica.call('CONFIG', 'SET', 'replica-serve-stale-data', 'no');
  const link = await syncWith({ a: '1' });
  expect(await replica.call('GET', 'a')).toBe('1');
  link.close();
  await waitForField(replica, 'master_link_status', 'down');
  await expect(replica.call('GET', 'a')).rejects.toThrow('MASTERDOWN');
  await replica.call('CONFIG', 'SET', 'replica-serve-stale-data', 'yes');
});

test("a pause holds the master's writes back too", async () => {
  const link = await syncWith({});
  await replica.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  link.write(stream('SET a 1'));
  await waitForField(replica, 'slave_read_repl_offset', 100 + stream('SET a 1').length);
  expect(await replica.call('GET', 'a')).toBe(null);
  await replica.call('CLIENT', 'UNPAUSE');
  await waitFor(() => replica.call('GET', 'a'));
});

test('all that a master sent during a pause is applied after it', async () => {
  const link = await syncWith({});
  await replica.call('CLIENT', 'PAUSE', 60_000, 'WRITE');
  link.write(stream(`APPEND a ${'x'.repeat(10_000)}`).repeat(300));
  await waitFor(async () => (await replica.info()).slave_read_repl_offset > 100);
  await replica.call('CLIENT', 'UNPAUSE');
  await waitFor(async () => (await replica.call('STRLEN', 'a')) === 3_000_000);
});

test('becoming a replica ends the waits of blocked clients', async () => {
  const blocked = await context.connect();
  blocked.send('BLPOP', 'list', 0);
  await waitForField(replica, 'blocked_clients', 1);
  await connect();
  await expect(blocked.read()).rejects.toThrow('UNBLOCKED');
});
