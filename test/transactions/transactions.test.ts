import { expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, useServer } from '../support/server.ts';

describeInBothModes('transactions', (args) => {
  const t = useServer(args);
  const transact = async (...commands) => (await t.client.pipeline([['MULTI'], ...commands, ['EXEC']])).at(-1);

  test('queued commands have no effect before EXEC', async () => {
    const other = await t.connect();
    expect(await t.client.pipeline([['MULTI'], ['SET', 'k', 1], ['INCR', 'k']])).toEqual(['OK', 'QUEUED', 'QUEUED']);
    expect(await other.call('GET', 'k')).toBe(null);
    expect(await t.call('EXEC')).toEqual(['OK', 2]);
  });

  test('an error while queueing aborts all, and one while running skips that command', async () => {
    expect((await transact(['SET', 'k', 'a'], ['GET'])).message).toMatch(/^EXECABORT .* previous errors/);
    expect(await t.call('EXISTS', 'k')).toBe(0);
    expect(await transact(['SET', 'k', 'a'], ['INCR', 'k'], ['GET', 'k'])).toEqual(['OK', expect.any(Error), 'a']);
  });

  test('EXEC is refused for what its commands would be refused for', async () => {
    const other = await t.connect();
    await t.client.pipeline([['MULTI'], ['SET', 'k', 1]]);
    await other.call('CONFIG', 'SET', 'maxmemory', 1);
    await expect(t.call('EXEC')).rejects.toThrow(/^EXECABORT Transaction discarded because of: OOM/);
    await t.call('CONFIG', 'SET', 'maxmemory', 0);
    await expect(t.call('DISCARD')).rejects.toThrow('DISCARD without MULTI');
  });

  test('a blocking command does not block, and a waiter sees only the result', async () => {
    const waiter = await t.connect();
    waiter.send('BLPOP', 'list', 0);
    await waitFor(async () => (await t.client.info('clients')).blocked_clients === '1');
    expect(await transact(['RPUSH', 'list', 'a'], ['DEL', 'list'], ['BLPOP', 'list', 0])).toEqual([1, 1, null]);
    await t.call('RPUSH', 'list', 'b');
    expect(await waiter.read()).toEqual(['list', 'b']);
  });

  test.each([
    [['SET', 'k', 'v'], null],
    [['PEXPIRE', 'k', 100_000], null],
    [['FLUSHALL'], null],
    [['SWAPDB', 0, 1], null],
    [['SWAPDB', 1, 2], []],
    [['SET', 'other', 'v'], []],
    [['GET', 'k'], []],
  ])('after WATCH and %j, EXEC gives %j', async (command, result) => {
    await t.call('SET', 'k', 'v');
    await t.call('WATCH', 'k');
    await (await t.connect()).call(...command);
    expect(await transact()).toEqual(result);
    expect((await t.client.info('clients')).total_watched_keys).toBe('0');
  });

  test('flushing a watched key that does not exist is no change', async () => {
    await t.client.pipeline([['SET', 'other', 'v'], ['WATCH', 'k'], ['FLUSHALL']]);
    expect(await transact()).toEqual([]);
  });

  test('a watched key that expires aborts EXEC', async () => {
    const [, , existed] = await t.client.pipeline([
      ['SET', 'k', 'v', 'PX', 50],
      ['WATCH', 'k'],
      ['EXISTS', 'k'],
    ]);
    await t.call('DEBUG', 'SLEEP', 0.06);
    const result = await transact();
    // A stalled machine can let the key expire before it is watched.
    if (existed) expect(result).toBe(null);
    expect(await t.call('EXISTS', 'k')).toBe(0);
  });

  test('a client that kills itself gets the whole reply of its transaction', async () => {
    const id = await t.call('CLIENT', 'ID');
    expect(await transact(['CLIENT', 'KILL', 'ID', id, 'SKIPME', 'no'], ['PING'])).toEqual([1, 'PONG']);
    expect(await t.client.closed).toBe('');
  });

  test('a queue past the query buffer limit closes its client', async () => {
    const greedy = await t.connect();
    await t.call('CONFIG', 'SET', 'client-query-buffer-limit', '1mb');
    await greedy.call('MULTI');
    for (let count = 0; count < 6; count++) greedy.send('SET', 'k', 'x'.repeat(200_000));
    await greedy.closed;
    await t.call('CONFIG', 'SET', 'client-query-buffer-limit', '1gb');
    expect((await t.client.info('stats')).client_query_buffer_limit_disconnections).toBe('1');
  });
});
