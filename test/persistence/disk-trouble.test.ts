import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { afterRestart, boot, folderForTest, readFiles } from './rig.ts';
import { SimulatedDisk } from './simulated-disk.ts';

const WITH_AOF = { appendonly: 'yes', save: '' };

async function bootOnSimulatedDisk(directives) {
  const dir = folderForTest();
  const disk = new SimulatedDisk(dir);
  return { dir, disk, server: await boot(dir, directives, disk) };
}

test('the write that finds the disk full is still logged, and the next is refused until there is room', async () => {
  const { dir, disk, server } = await bootOnSimulatedDisk(WITH_AOF);
  disk.freeBytes = 10;
  expect(server.call('SET', 'a', 1)).toBe('OK');
  server.aof.tick();
  expect(server.call('SET', 'b', 2)).toBe('MISCONF Errors writing to the AOF file: No space left on device');
  expect([server.call('GET', 'a'), server.info('aof_last_write_status')]).toEqual(['1', 'err']);
  disk.freeBytes += 1000;
  server.aof.tick();
  expect(server.call('SET', 'c', 3)).toBe('OK');
  server.kill();
  expect(await afterRestart(dir, WITH_AOF, (loaded) => loaded.digest())).toBe(server.digest());
});

test('a write too large for the reserve leaves no torn tail, and is logged once there is room', async () => {
  const { dir, disk, server } = await bootOnSimulatedDisk(WITH_AOF);
  const before = readFiles(dir);
  disk.freeBytes = 0;
  server.call('SET', 'large', 'x'.repeat(500_000));
  expect(readFiles(dir)).toEqual(before);
  expect(server.aof.syncedOffset).toBeLessThan(server.aof.offset);
  disk.freeBytes = Number.POSITIVE_INFINITY;
  server.aof.tick();
  expect(server.call('SET', 'small', 1)).toBe('OK');
  server.kill();
  expect(await afterRestart(dir, WITH_AOF, (loaded) => loaded.call('DBSIZE'))).toBe(2);
});

test('after a failed sync, writes are refused until the AOF has been rewritten', async () => {
  const { disk, server } = await bootOnSimulatedDisk(WITH_AOF);
  server.call('SET', 'a', 1);
  disk.failsToSync = true;
  server.aof.appender.syncSoon();
  await nextTurn();
  disk.failsToSync = false;
  expect([server.call('SET', 'b', 2), server.aof.syncedOffset]).toEqual([expect.stringMatching(/^MISCONF/), -1]);
  server.aof.tick();
  await server.settle();
  expect([server.call('SET', 'b', 2), server.info('aof_rewrites')]).toEqual(['OK', '1']);
});

test('a save that finds the disk full keeps the old dump, and stops writes until one succeeds', async () => {
  const { dir, disk, server } = await bootOnSimulatedDisk({ save: '900 1' });
  server.call('SAVE');
  const before = readFiles(dir);
  server.call('DEBUG', 'POPULATE', 100);
  disk.freeBytes = 100;
  expect(server.call('SAVE')).toMatch(/^ERR/);
  server.call('BGSAVE');
  await server.settle();
  expect(readFiles(dir)).toEqual(before);
  for (const command of [['SET', 'a', 1], ['PING']]) expect(server.call(...command)).toMatch(/^MISCONF Redis is/);
  disk.freeBytes = Number.POSITIVE_INFINITY;
  server.dumps.record.lastEndedMs -= 5000;
  server.dumps.applyRules();
  await server.settle();
  expect(server.call('SET', 'a', 1)).toBe('OK');
});

test('a rewrite that finds the disk full leaves a complete AOF', async () => {
  const { dir, disk, server } = await bootOnSimulatedDisk(WITH_AOF);
  server.call('SET', 'a', 1);
  server.call('BGREWRITEAOF');
  disk.freeBytes = 0;
  await server.settle();
  expect(server.info('aof_last_bgrewrite_status')).toBe('err');
  disk.freeBytes = Number.POSITIVE_INFINITY;
  server.call('SET', 'b', 2);
  server.kill();
  expect(await afterRestart(dir, WITH_AOF, (loaded) => loaded.call('DBSIZE'))).toBe(2);
});
