// What holds between switching the AOF on, or taking a master's data, and the AOF's first base.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { serverForTest } from '../../support/server.ts';
import { afterRestart, boot, folderForTest, readFiles, session } from '../rig.ts';
import { SimulatedDisk } from '../simulated-disk.ts';

const AOF_ON = { appendonly: 'yes' };
const valueAfterRestart = (dir) => afterRestart(dir, AOF_ON, (server) => server.call('GET', 'key'));

describe('with appendfsync always', () => {
  test('writes and WAITAOF wait for the first base, and reads do not', async () => {
    const dir = folderForTest();
    const server = await serverForTest(['--appendfsync', 'always', '--rdb-key-save-delay', '60000000'], { dir });
    const [admin, plain, scripted] = [await server.connect(), await server.connect(), await server.connect()];
    await admin.call('MSET', 'key', 0, 'other', 0);
    await admin.call('CONFIG', 'SET', 'appendonly', 'yes');
    const writes = [plain.call('INCR', 'key'), scripted.call('EVAL', 'return redis.call("INCR", "key")', 0)];
    await waitFor(async () => (await admin.call('CLIENT', 'LIST')).match(/cmd=(?:incr|eval)/g)?.length === 2);
    expect([await admin.call('GET', 'key'), await admin.call('PUBLISH', 'news', 'text')]).toEqual(['0', 0]);
    expect(await admin.call('WAITAOF', 1, 0, 1)).toEqual([0, 0]);

    await admin.pipeline([
      ['MULTI'],
      ['CONFIG', 'SET', 'appendonly', 'no', 'rdb-key-save-delay', 0],
      ['CONFIG', 'SET', 'appendonly', 'yes'],
      ['EXEC'],
    ]);
    await Promise.all(writes);
    await server.stop('SIGKILL');
    expect(await valueAfterRestart(dir)).toBe('2');
  });

  test('writes are refused while the first base cannot be written', async () => {
    const dir = folderForTest();
    const disk = new SimulatedDisk(dir);
    const server = await boot(dir, { save: '', appendfsync: 'always' }, disk);
    disk.freeBytes = 0;
    server.call('CONFIG', 'SET', 'appendonly', 'yes');
    await server.settle();
    expect(server.call('SET', 'key', 'value')).toMatch(/^MISCONF .*No space left/);
    disk.freeBytes = Number.POSITIVE_INFINITY;
    server.aof.tick();
    await server.settle();
    expect(server.call('SET', 'key', 'value')).toBe('OK');
  });
});

describe("on a replica, the master's snapshot", () => {
  async function replicaWithDownload(directives, paddingBytes = 0) {
    const commands = ['SET key theirs', ...(paddingBytes > 0 ? [`SETRANGE padding ${paddingBytes} x`] : []), 'SAVE'];
    const master = await session(folderForTest(), { appendonly: 'no', rdbcompression: 'no' }, ...commands);
    const dir = folderForTest();
    const server = await boot(dir, { ...AOF_ON, ...directives });
    server.call('MSET', 'key', 'ours', 'other', 'ours');
    const path = server.dumps.temporaryPath();
    copyFileSync(join(master, 'dump.rdb'), path);
    return { dir, server, path };
  }

  test.each([
    { swaps: true, keepsFile: true },
    { swaps: false, keepsFile: false },
  ])('is the base at once, with %j', async (replacement) => {
    const { dir, server, path } = await replicaWithDownload();
    await server.loadFromMaster(path, replacement);
    server.call('APPEND', 'key', '!');
    server.kill();
    const read = (loaded) => [loaded.call('GET', 'key'), loaded.call('DBSIZE')];
    expect(await afterRestart(dir, AOF_ON, read)).toEqual(['theirs!', 1]);
    expect(readFiles(join(dir, 'appendonlydir'))).toHaveLength(4);
  });

  test.each([
    ['small, is copied at once', 0, false],
    ['large, is copied while clients are answered', 2 ** 21, true],
  ])('when %s', async (_, paddingBytes, isCopiedLater) => {
    const { dir, server, path } = await replicaWithDownload({}, paddingBytes);
    const copyLater = vi.spyOn(server.disk, 'copyLater');
    onTestFinished(() => copyLater.mockRestore());
    await server.loadFromMaster(path, { swaps: true });
    expect(copyLater.mock.calls.length > 0).toBe(isCopiedLater);
    server.kill();
    expect(await valueAfterRestart(dir)).toBe('theirs');
  });

  test('is then rewritten, if the base is to be commands', async () => {
    const { dir, server, path } = await replicaWithDownload({ 'aof-use-rdb-preamble': 'no' });
    await server.loadFromMaster(path, { swaps: true });
    await server.settle();
    server.kill();
    expect(server.aof.folder.manifest.base.name).toMatch(/base\.aof$/);
    expect(await valueAfterRestart(dir)).toBe('theirs');
  });

  test('leaves the AOF going if it cannot be loaded', async () => {
    const { dir, server, path } = await replicaWithDownload();
    writeFileSync(path, 'REDIS0011');
    await expect(server.loadFromMaster(path, { swaps: true })).rejects.toThrow(/damaged/);
    server.call('APPEND', 'key', '!');
    server.kill();
    expect(readFiles(dir).filter(([name]) => name.includes('temp-'))).toEqual([]);
    expect(await valueAfterRestart(dir)).toBe('ours!');
  });
});
