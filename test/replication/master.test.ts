// A master, as a replica sees it on the wire.
import { expect, test } from 'vitest';
import { encode } from '../support/client.ts';
import { waitFor } from '../support/process.ts';
import { asNode, QUIET, startNode, waitForField } from '../support/replication.ts';
import { describeInBothModes, useServer } from '../support/server.ts';

/** Attaches a bare replica. `take` waits until what it has been sent matches, and removes that. */
async function attach(server, ...commands) {
  const { socket } = await server.connect();
  let text = '';
  socket.removeAllListeners('data').on('data', (chunk) => {
    text += chunk;
  });
  const send = (...command) => socket.write(encode(command));
  for (const command of commands) send(...command);
  const take = async (pattern) => {
    const match = await waitFor(() => pattern.exec(text));
    text = text.slice(match[0].length);
    return match;
  };
  const takeFile = async () => {
    const [, length] = await take(/^\n*\$(\d+)\r\n/);
    return (await take(new RegExp(`^.{${length}}`, 's')))[0];
  };
  return { socket, send, take, takeFile };
}

describeInBothModes('a master', (mode) => {
  const context = useServer([...mode, ...QUIET, '--repl-backlog-size', '16kb']);
  const start = async () => {
    const master = await asNode(context.server);
    await waitForField(master, 'connected_slaves', 0);
    return master;
  };

  test('answers SYNC with a snapshot, and then every write', async () => {
    const master = await start();
    await master.call('SET', 'before', 1);
    const replica = await attach(master, ['SYNC']);
    expect(await replica.takeFile()).toMatch(/^REDIS0011.*before/s);
    await master.call('SET', 'after', 1);
    expect((await replica.take(/^.*after.*1\r\n/s))[0]).toBe(encode(['SELECT', 0]) + encode(['SET', 'after', 1]));
  });

  test('sends nothing after a marked snapshot until the replica has spoken', async () => {
    const master = await start();
    const replica = await attach(master, ['REPLCONF', 'capa', 'eof'], ['PSYNC', '?', -1]);
    const [, offset, mark] = await replica.take(/^\+OK\r\n\n*\+FULLRESYNC \w{40} (\d+)\r\n\n*\$EOF:(\w{40})\r\n/);
    await master.call('SET', 'k', 1);
    await replica.take(new RegExp(`^REDIS.*${mark}$`, 's'));
    replica.send('REPLCONF', 'ACK', offset);
    await replica.take(/SET/);
  });

  test('goes on from an offset in its backlog, and from no other', async () => {
    const master = await start();
    await (await attach(master, ['SYNC'])).takeFile();
    await master.call('SET', 'old', 'x'.repeat(50_000));
    const { master_replid: id, master_repl_offset } = await master.info();
    const next = Number(master_repl_offset) + 1;
    await master.call('DEL', 'old');
    const resumed = await attach(master, ['PSYNC', id, next]);
    expect((await resumed.take(/^.*old\r\n/s))[0]).toBe(`+CONTINUE\r\n${encode(['DEL', 'old'])}`);
    for (const place of [
      [id, next - 40_000],
      [id, next + 1000],
      ['f'.repeat(40), next],
    ]) {
      await (await attach(master, ['PSYNC', ...place])).take(/^\n*\+FULLRESYNC/);
    }
  });

  test('does not share a snapshot once the writes after it have left the backlog', async () => {
    const master = await start();
    await master.call('MSET', 'a', 1, 'b', 2);
    await master.call('CONFIG', 'SET', 'rdb-key-save-delay', 60_000_000);
    const backup = await attach(master, ['REPLCONF', 'rdb-only', 1], ['PSYNC', '?', -1]);
    await backup.take(/FULLRESYNC/);
    await master.call('CONFIG', 'SET', 'rdb-key-save-delay', 0);
    await master.call('SET', 'k', 'x'.repeat(50_000));
    const { master_repl_offset } = await master.info();
    const replica = await attach(master, ['PSYNC', '?', -1]);
    await waitForField(master, 'connected_slaves', 2);
    backup.socket.destroy();
    expect((await replica.take(/^\n*\+FULLRESYNC \w+ (\d+)\r\n/))[1]).toBe(master_repl_offset);
  });

  test('drops at FLUSHALL a replica whose snapshot is being written, but not a backup', async () => {
    const master = await start();
    await master.call('MSET', 'a', 1, 'b', 2);
    await master.call('CONFIG', 'SET', 'rdb-key-save-delay', 60_000_000);
    const replica = await attach(master, ['PSYNC', '?', -1]);
    await replica.take(/FULLRESYNC/);
    await attach(master, ['REPLCONF', 'rdb-only', 1], ['SYNC']);
    await waitForField(master, 'connected_slaves', 2);
    await master.call('CONFIG', 'SET', 'rdb-key-save-delay', 0);
    await master.call('FLUSHALL');
    await waitFor(() => replica.socket.destroyed);
    expect((await master.info()).connected_slaves).toBe('1');
  });

  test('drops a replica that reads nothing, and frees what it held', async () => {
    const master = await start();
    await master.call('CONFIG', 'SET', 'client-output-buffer-limit', 'replica 2mb 0 0');
    const replica = await attach(master, ['SYNC']);
    await replica.takeFile();
    replica.socket.pause();
    await waitFor(async () => {
      await master.call('SET', 'k', 'x'.repeat(500_000));
      const { connected_slaves, repl_backlog_histlen } = await master.info('replication');
      expect(Number(repl_backlog_histlen)).toBeLessThan(3_000_000);
      return connected_slaves === '0';
    });
    await waitForField(master, 'repl_backlog_histlen', 16 * 1024);
  });

  test('counts for WAIT only the replicas that have acknowledged the write', async () => {
    const master = await start();
    const replica = await attach(master, ['PSYNC', '?', -1]);
    await replica.take(/^\n*\+FULLRESYNC.*\r\n/);
    await replica.takeFile();
    await master.call('SET', 'k', 1);
    const { master_repl_offset } = await master.info();
    const reader = await master.connect();
    expect(await reader.call('WAIT', 1, 20)).toBe(0);
    replica.send('REPLCONF', 'ACK', master_repl_offset - 1);
    expect(await reader.call('WAIT', 1, 0)).toBe(1);
    expect(await master.call('WAIT', 1, 20)).toBe(0);
    await replica.take(/GETACK/);
    const waiting = master.call('WAIT', 1, 0);
    replica.send('REPLCONF', 'ACK', master_repl_offset);
    expect(await waiting).toBe(1);
  });

  test('sends only the functions to a client that asks for that, and refuses it a stream', async () => {
    const master = await start();
    await master.call('SET', 'some key', 1);
    await master.call('FUNCTION', 'LOAD', 'REPLACE', "#!lua name=lib\nredis.register_function('f', function() end)");
    await expect(master.call('REPLCONF', 'rdb-filter-only', 'keys')).rejects.toThrow('Unsupported');
    await master.call('REPLCONF', 'rdb-filter-only', 'functions');
    await expect(master.call('SYNC')).rejects.toThrow('rdb-only');
    const backup = await attach(master, ['REPLCONF', 'rdb-only', 1, 'rdb-filter-only', 'functions'], ['SYNC']);
    await backup.take(/^\+OK\r\n/);
    const file = await backup.takeFile();
    expect([file.includes('name=lib'), file.includes('some key')]).toEqual([true, false]);
  });

  test('drops a replica that sends a command, without running it', async () => {
    const master = await start();
    const replica = await attach(master, ['SYNC'], ['SET', 'k', 1]);
    await waitFor(() => replica.socket.destroyed);
    expect(await master.call('DBSIZE')).toBe(0);
  });
});

test('WAIT covers a write that woke a client which has been blocked since before the first replica', async () => {
  const master = await startNode();
  (await master.connect()).send('BLPOP', 'jobs', 0);
  await waitForField(master, 'blocked_clients', 1);
  const replica = await attach(master, ['PSYNC', '?', -1]);
  await replica.take(/^\n*\+FULLRESYNC.*\r\n/);
  await replica.takeFile();
  replica.send('REPLCONF', 'ACK', 0);
  expect(await master.call('WAIT', 1, 0)).toBe(1);
  await master.call('RPUSH', 'jobs', 'a', 'b');
  expect(await master.call('WAIT', 1, 20)).toBe(0);
});
