import { expect, test, vi } from 'vitest';
import { encode } from '../../support/client.ts';
import { describeInBothModes, useServer } from '../../support/server.ts';

describeInBothModes('blocking list commands', (args) => {
  const server = useServer(args);
  const { call, raw } = server;
  const blockedCount = async () => Number((await server.client.info('clients')).blocked_clients);
  const untilBlocked = (count) =>
    vi.waitFor(async () => expect(await blockedCount()).toBe(count), { timeout: 10_000, interval: 2 });

  /** Blocks a new client on each line in turn. A line may go on with more commands, after semicolons. */
  async function block(...lines) {
    await untilBlocked(0);
    const clients = [];
    for (const line of lines) {
      const client = await server.connect();
      const commands = line.split('; ').map((command) => encode(command.split(' ')));
      client.write(commands.join(''));
      await untilBlocked(clients.push(client));
    }
    return clients;
  }

  const readAll = (clients) => Promise.all(clients.map((client) => client.read()));

  test('clients are served in the order in which they came', async () => {
    const clients = await block('BLPOP q 0', 'BRPOP other q 0', 'BLMPOP 0 1 q LEFT COUNT 2', 'BLPOP q 0');
    expect(await call('RPUSH', 'q', ...'abcd')).toBe(4);
    expect(await readAll(clients.slice(0, 3))).toEqual([
      ['q', 'a'],
      ['q', 'd'],
      ['q', ['b', 'c']],
    ]);
    expect([await blockedCount(), await call('EXISTS', 'q')]).toEqual([1, 0]);
  });

  test('an element that one client moves wakes the next', async () => {
    const clients = await block('BLPOP third 0', 'BLMOVE second third LEFT LEFT 0', 'BRPOPLPUSH first second 0');
    await call('LPUSH', 'first', 'a');
    expect(await readAll(clients)).toEqual([['third', 'a'], 'a', 'a']);
    expect(await call('DBSIZE')).toBe(0);
  });

  test('a move to a key of another type fails, and leaves the element to the next client', async () => {
    await call('SET', 'text', 'x');
    const [mover, popper] = await block('BLMOVE q text LEFT LEFT 0', 'BLPOP q 0');
    await call('LPUSH', 'q', 'a');
    await expect(mover.read()).rejects.toThrow('WRONGTYPE');
    expect(await popper.read()).toEqual(['q', 'a']);
  });

  test.each(['BLPOP q 0.01', 'BRPOP q 0.0001', 'BLMPOP 0.01 1 q LEFT', 'BLMOVE q r LEFT LEFT 1e-2'])(
    '%s times out with a null array',
    async (command) => {
      expect(await raw(...command.split(' '))).toBe('*-1\r\n');
    },
  );

  test('the rest of a pipeline waits its turn', async () => {
    const [client] = await block('BLPOP q 0; SET after yes; BLPOP q 0.01; PING');
    expect(await call('GET', 'after')).toBeNull();
    await call('RPUSH', 'q', 'a');
    expect(await readAll(Array(4).fill(client))).toEqual([['q', 'a'], 'OK', null, 'PONG']);
  });

  test.each(['destroy', 'end', 'resetAndDestroy'])('a client that has gone by %s is given nothing', async (leave) => {
    const [gone, stayer] = await block('BLPOP q 0; BLPOP q 0', 'BLPOP q 0');
    gone.socket[leave]();
    await untilBlocked(1);
    await call('RPUSH', 'q', 'a', 'b');
    expect(await stayer.read()).toEqual(['q', 'a']);
    expect(await call('LRANGE', 'q', 0, -1)).toEqual(['b']);
  });

  test('a client keeps waiting through a key of another type, or one that comes and goes in a transaction', async () => {
    const [client] = await block('BLPOP q 0');
    await server.client.pipeline([
      ['SET', 'q', 'x'],
      ['DEL', 'q'],
      ['MULTI'],
      ['LPUSH', 'q', 'a'],
      ['DEL', 'q'],
      ['EXEC'],
    ]);
    await call('LPUSH', 'q', 'b');
    expect(await client.read()).toEqual(['q', 'b']);
  });

  test('a list that SORT stores wakes a client', async () => {
    const [client] = await block('BLPOP q 0');
    await call('RPUSH', 'source', 2, 1);
    await call('SORT', 'source', 'STORE', 'q');
    expect(await client.read()).toEqual(['q', '1']);
  });

  test('nothing blocks in a transaction', async () => {
    await server.client.pipeline([['MULTI'], ['BLPOP', 'q', 0], ['BRPOPLPUSH', 'q', 'r', 0]]);
    expect(await raw('EXEC')).toBe('*2\r\n*-1\r\n$-1\r\n');
  });
});
