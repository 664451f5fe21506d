import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ReplyError } from '../../support/client.ts';
import { ON_CORE, useServer } from '../../support/server.ts';
import { SAMPLES } from '../rdb/samples.ts';

const PATIENT_MS = 30_000;

/** A target that answers each chunk that it receives with `answer`. */
async function startMock(answer) {
  const server = createServer((socket) => {
    socket.on('error', () => {}).on('data', (bytes) => answer(socket, bytes.toString('latin1')));
    onTestFinished(() => void socket.destroy());
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return server;
}

describe('MIGRATE', () => {
  const source = useServer(ON_CORE);
  const target = useServer(ON_CORE);
  const to = (port, key, db, ...rest) => ['MIGRATE', '127.0.0.1', port, key, db, PATIENT_MS, ...rest];
  const toTarget = (...rest) => to(target.server.port, ...rest);

  test('moves keys of every type with their expiries', async () => {
    await source.client.pipeline(SAMPLES);
    const digest = await source.call('DEBUG', 'DIGEST');
    expect(await source.call(...toTarget('', 0, 'KEYS', 'missing', ...(await source.call('KEYS', '*'))))).toBe('OK');
    expect([await source.call('DBSIZE'), await target.call('DEBUG', 'DIGEST')]).toEqual([0, digest]);
    expect(await source.call(...toTarget('missing', 0))).toBe('NOKEY');
  });

  test('works inside a transaction, follows a change of database, and keeps the key with COPY', async () => {
    const commands = [['SET', 'k', 'v'], toTarget('k', 1, 'COPY'), toTarget('k', 2), ['EXISTS', 'k']];
    expect((await source.client.pipeline([['MULTI'], ...commands, ['EXEC']])).at(-1)).toEqual(['OK', 'OK', 'OK', 0]);
    expect(Object.keys(await target.client.info('keyspace'))).toEqual(['db1', 'db2']);
  });

  test('deletes only the keys that the target took', async () => {
    await Promise.all([source.call('MSET', 'a', 1, 'b', 2), target.call('SET', 'a', 'theirs')]);
    expect(
      await source.client.pipeline([toTarget('', 0, 'KEYS', 'a', 'b'), ['KEYS', '*'], toTarget('a', 0, 'REPLACE')]),
    ).toEqual([
      new ReplyError('ERR Target instance replied with error: BUSYKEY Target key name already exists.'),
      ['a'],
      'OK',
    ]);
    expect(await target.call('MGET', 'a', 'b')).toEqual(['1', '2']);
  });

  test('sends no key when the database cannot be selected', async () => {
    const [, reply, exists] = await source.client.pipeline([['SET', 'k', 'v'], toTarget('k', 99), ['EXISTS', 'k']]);
    expect([reply.message, exists, await target.call('DBSIZE')]).toEqual([expect.stringMatching(/out of range/), 1, 0]);
  });

  test('logs in, keeps its connection, and makes another when that is dropped unanswered', async () => {
    const received = [];
    const mock = await startMock((socket, text) => {
      received.push(text.split('\r\n')[2]);
      if (received.length === 5) socket.destroy();
      else socket.write('+OK\r\n');
    });
    const { port } = mock.address();
    const copy = to(port, 'k', 0, 'COPY');
    await source.client.pipeline([['SET', 'k', 'v'], [...copy, 'AUTH2', 'user', 'keys'], copy]);
    expect(await source.call(...copy)).toBe('OK');
    expect(received).toEqual(['AUTH', 'SELECT', 'RESTORE', 'RESTORE', 'RESTORE', 'SELECT', 'RESTORE']);
    expect(Number((await source.client.info('stats')).migrate_cached_sockets)).toBeGreaterThan(0);
  });

  test.each([
    ['closes', (socket) => socket.end()],
    ['is no Redis', (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n')],
    ['never ends its line', (socket) => socket.write('+'.repeat(100_000))],
  ])('keeps the key when the target %s', async (_, answer) => {
    const { port } = (await startMock(answer)).address();
    const [, reply, exists] = await source.client.pipeline([['SET', 'k', 'v'], to(port, 'k', 0), ['EXISTS', 'k']]);
    expect([reply.message, exists]).toEqual([expect.stringMatching(/^IOERR .* to target instance/), 1]);
  });

  test('gives up on a silent target, and on an address that cannot be', async () => {
    const { port } = (await startMock(() => {})).address();
    const [, silent, ...impossible] = await source.client.pipeline([
      ['SET', 'k', 'v'],
      ['MIGRATE', '127.0.0.1', port, 'k', 0, 50],
      to(70_000, 'k', 0),
      ['MIGRATE', '', port, 'k', 0, 50],
    ]);
    expect(silent.message).toMatch(/^IOERR/);
    expect(impossible).toEqual(Array(2).fill(new ReplyError('IOERR error or timeout connecting to the client')));
  });
});
