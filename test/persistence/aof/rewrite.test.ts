import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { afterRestart, boot, folderForTest, readFiles } from '../rig.ts';

const AOF_ON = { appendonly: 'yes', save: '' };
const namesIn = (dir) => readFiles(dir).map(([name]) => name.replace('appendonlydir/appendonly.aof.', ''));

test('a rewrite starts by itself once the AOF has grown, and removes the old files', async () => {
  const dir = folderForTest();
  const server = await boot(dir, { ...AOF_ON, 'auto-aof-rewrite-min-size': '1kb' });
  for (const rewriteCount of ['0', '1']) {
    for (let left = 25; left > 0; left--) server.call('INCR', 'count');
    for (let left = 2; left > 0; left--) await nextTurn(server.aof.tick());
    await server.settle();
    expect(server.info('aof_rewrites')).toBe(rewriteCount);
  }
  expect(namesIn(dir)).toEqual(['2.base.rdb', '2.incr.aof', 'manifest', 'stamp']);
});

test.each([[['BGREWRITEAOF']], [['CONFIG', 'SET', 'appendonly', 'yes']]])(
  '%j inside a transaction cuts after it',
  async (command) => {
    const dir = folderForTest();
    const server = await boot(dir, command[0] === 'CONFIG' ? { save: '' } : AOF_ON);
    const increment = ['INCR', 'count'];
    for (const step of [['SELECT', 3], ['MULTI'], increment, command, increment, ['EXEC'], increment])
      server.call(...step);
    await server.settle();
    server.kill();
    const read = (loaded) => loaded.call('SELECT', 3) && loaded.call('GET', 'count');
    expect(await afterRestart(dir, AOF_ON, read)).toBe('3');
  },
);

test('a rewrite waits for a save, and a save for a rewrite if it is scheduled', async () => {
  const server = await boot(folderForTest(), AOF_ON);
  const replies = ['BGSAVE', 'BGSAVE', 'SAVE', 'BGREWRITEAOF'].map((command) => server.call(command));
  expect(replies.join('\n')).toMatch(/started\n.*already in progress\n.*already in progress\n.*scheduled/);
  await server.settle();
  const more = ['BGREWRITEAOF', 'BGREWRITEAOF', 'BGSAVE', 'BGSAVE SCHEDULE'].map((line) =>
    server.call(...line.split(' ')),
  );
  expect(more.join('\n')).toMatch(/started\n.*already in progress\nERR Another child.*\n.*scheduled/);
  await server.settle();
  expect([server.info('rdb_saves'), server.info('aof_rewrites')]).toEqual(['2', '2']);
});

test('nothing counts as synced, and the server will not stop, until the first base is written', async () => {
  const server = await boot(folderForTest(), { save: '', appendfsync: 'always' });
  server.call('CONFIG', 'SET', 'appendonly', 'yes');
  server.call('SET', 'key', 'value');
  expect([server.aof.syncedOffset, server.call('SHUTDOWN')]).toEqual([-1, expect.stringMatching(/^ERR Errors trying/)]);
  await server.settle();
  expect(server.aof.syncedOffset).toBe(server.aof.offset);
});

test('FLUSHALL ends a background save, and empties the dump if there are save rules', async () => {
  const dir = folderForTest();
  const server = await boot(dir, { save: '900 1' });
  for (const command of [['SET', 'key', 'value'], ['SAVE'], ['BGSAVE'], ['FLUSHALL']]) server.call(...command);
  await server.settle();
  server.kill();
  expect(await afterRestart(dir, { save: '' }, (loaded) => loaded.call('DBSIZE'))).toBe(0);
});
