import { existsSync, readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, serverForTest } from '../support/server.ts';

const GROUP = 100;

describeInBothModes('connections', (mode) => {
  test('can be 5,000 at once', async () => {
    const server = await serverForTest(mode);
    const clients = [];
    while (clients.length < 5000) {
      const group = await Promise.all(Array.from({ length: GROUP }, server.connect));
      await Promise.all(group.map((client) => client.call('PING')));
      clients.push(...group);
    }
    const echoes = await Promise.all(clients.map((client, index) => client.call('ECHO', index)));
    expect(echoes).toEqual(clients.map((_, index) => String(index)));
  });

  test('leave no descriptor behind, and no reply for their successors', async () => {
    const server = await serverForTest(mode);
    const observer = await server.connect();
    const folder = `/proc/${server.child.pid}/fd`;
    const descriptorCount = () => (existsSync(folder) ? readdirSync(folder).length : 0);
    const visit = async (_, index) => {
      const client = await connect(server.port);
      expect(await client.call('ECHO', index)).toBe(String(index));
      client.send('ECHO', 'never read');
      client.socket.resetAndDestroy();
    };
    const churn = async (count) => {
      for (let done = 0; done < count; done += GROUP) await Promise.all(Array.from({ length: GROUP }, visit));
      await waitFor(async () => (await observer.info('clients')).connected_clients === '1');
    };
    await churn(GROUP);
    const before = descriptorCount();
    await churn(1000);
    await waitFor(() => descriptorCount() <= before);
  });

  test('that mix short and long requests with closing have them run in order', async () => {
    const server = await serverForTest(mode);
    const converse = async (_, name) => {
      const client = await server.connect();
      const pieces = Array.from({ length: 30 }, (_, index) =>
        `${index}`.padEnd([1, 1, 3000, 1, 20_000][(index + name) % 5], '.'),
      );
      for (const piece of pieces) {
        client.send('APPEND', name, piece);
        await setImmediate();
      }
      client.socket.end(`GET ${name}\r\n`);
      expect((await client.closed).endsWith(`\n${pieces.join('')}\r\n`)).toBe(true);
    };
    await Promise.all(Array.from({ length: 40 }, converse));
  });

  test('past maxclients are told so', async () => {
    const server = await serverForTest([...mode, '--maxclients', '1']);
    await (await server.connect()).call('PING');
    expect(await (await server.connect()).closed).toBe('-ERR max number of clients reached\r\n');
  });
});

test('the first connections stay on the core, and the rest are shared among the workers', async () => {
  const server = await serverForTest(['--io-threads', '3', '--io-core-clients', '2']);
  let client;
  for (let count = 0; count < 8; count++) {
    client = await server.connect();
    await client.call('PING');
  }
  const threads = Object.values(await client.info('threads'));
  expect(threads.map((line) => /clients=(\d+)/.exec(line)[1])).toEqual(['2', '3', '3']);
});

test('amid many short connections, the server can still listen anew, answer from a script, and stop', async () => {
  const server = await serverForTest(['--busy-reply-threshold', '1']);
  const [admin, caller] = [await server.connect(), await server.connect()];
  const ask = async (...command) => {
    const client = await connect(server.port);
    const reply = await client.raw(...command);
    client.socket.resetAndDestroy();
    return reply;
  };
  const churn = async () => {
    for (let round = 0; round < 15; round++) await Promise.all(Array.from({ length: GROUP }, () => ask('PING')));
  };
  await churn();
  await admin.call('CONFIG', 'SET', 'bind', '127.0.0.1 -::1');
  await churn();
  const outcome = caller.raw('EVAL', 'while true do end', 0);
  await waitFor(async () => (await ask('SCRIPT', 'KILL')) === '+OK\r\n');
  expect(await outcome).toContain('killed');
  await churn();
  admin.send('SHUTDOWN');
  await admin.closed;
  await expect(connect(server.port)).rejects.toThrow('ECONNREFUSED');
});

test('a light client is served by the core, however many came before it and wherever it started', async () => {
  const server = await serverForTest(['--io-threads', '2', '--busy-reply-threshold', '1']);
  const threadOf = async (client) => /io-thread=(\d)/.exec(await client.call('CLIENT', 'INFO'))[1];
  await Promise.all(Array.from({ length: 200 }, server.connect));
  const caller = await server.connect();
  expect(await threadOf(caller)).toBe('0');

  const witness = await server.connect();
  await witness.call('PING');
  caller.send('EVAL', 'while true do end', 0);
  await waitFor(async () => (await witness.raw('PING')).startsWith('-BUSY'));
  const latecomer = await server.connect();
  await latecomer.call('SCRIPT', 'KILL');
  await waitFor(async () => (await witness.raw('PING')) === '+PONG\r\n');
  await waitFor(async () => (await threadOf(latecomer)) === '0');
  await waitFor(async () => (await witness.info('threads')).io_thread_0.includes('moves_in=1,'));
});
