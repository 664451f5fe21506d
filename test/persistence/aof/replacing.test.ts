// When the dump and the AOF disagree, and what becomes of an AOF that gives way.
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { encode } from '../../support/client.ts';
import { afterRestart, boot, expectRefusal, folderForTest, readFiles, session } from '../rig.ts';
import { SimulatedDisk, writeFiles } from '../simulated-disk.ts';

const AOF_ON = { appendonly: 'yes' };
const AOF_OFF = { appendonly: 'no' };
const INCREMENT = 'appendonlydir/appendonly.aof.1.incr.aof';
const valueAfterRestart = (dir) => afterRestart(dir, AOF_ON, (server) => server.call('GET', 'key'));
const keptIn = (dir) => readdirSync(join(dir, 'appendonlydir')).filter((name) => name.startsWith('replaced-'));

/** Starts on the one AOF that was kept, as the docs say. */
function keptValue(dir) {
  expect(keptIn(dir)).toHaveLength(1);
  const other = folderForTest();
  renameSync(join(dir, 'appendonlydir', keptIn(dir)[0]), join(other, 'appendonlydir'));
  return valueAfterRestart(other);
}

describe('an AOF that is behind its dump', () => {
  const written = () => session(folderForTest(), AOF_ON, 'SET key old', 'SET key new', 'SAVE');
  const lastWrite = encode(['SET', 'key', 'new']);

  test('gives way to it if the dump was copied later', async () => {
    const dir = await session(folderForTest(), AOF_ON, 'SET key old', 'SAVE');
    const copy = writeFiles(folderForTest(), readFiles(dir));
    await session(dir, AOF_ON, 'SET key new', 'SAVE');
    copyFileSync(join(dir, 'dump.rdb'), join(copy, 'dump.rdb'));
    expect([await valueAfterRestart(copy), await valueAfterRestart(copy)]).toEqual(['new', 'new']);
    expect(await keptValue(copy)).toBe('old');
  });

  test('gives way to it if its end turns out to be zeros', async () => {
    const dir = await written();
    const content = readFileSync(join(dir, INCREMENT));
    writeFileSync(join(dir, INCREMENT), content.fill(0, content.length - lastWrite.length));
    expect([await valueAfterRestart(dir), await valueAfterRestart(dir)]).toEqual(['new', 'new']);
  });

  test('gives way to it if the AOF could not be synced when the dump was saved', async () => {
    const dir = folderForTest();
    const disk = new SimulatedDisk(dir);
    const server = await boot(dir, AOF_ON, disk);
    server.call('SET', 'key', 'new');
    disk.failsToSync = true;
    server.aof.appender.flushAndSync();
    disk.failsToSync = false;
    server.call('SAVE');
    server.kill();
    truncateSync(join(dir, INCREMENT));
    expect(await valueAfterRestart(dir)).toBe('new');
  });

  test('stops the start if someone has cut it back, until one of them is moved away', async () => {
    const dir = await written();
    truncateSync(join(dir, INCREMENT), readFileSync(join(dir, INCREMENT)).length - lastWrite.length);
    await expectRefusal(dir, AOF_ON, /appendonlydir has been cut back.*dump.rdb.*move the dump away/);
    const copy = writeFiles(folderForTest(), readFiles(dir));
    rmSync(join(dir, 'dump.rdb'));
    rmSync(join(copy, 'appendonlydir'), { recursive: true });
    expect([await valueAfterRestart(dir), await valueAfterRestart(copy)]).toEqual(['old', 'new']);
  });
});

describe('an AOF that is replaced', () => {
  async function withRestoredBackup() {
    const dir = await session(folderForTest(), AOF_ON, 'SET key backup', 'SAVE');
    const backup = readFileSync(join(dir, 'dump.rdb'));
    await session(dir, AOF_ON, 'SET key saved', 'SAVE', 'SET key logged', 'CONFIG SET appendonly no');
    writeFileSync(join(dir, 'dump.rdb'), backup);
    return dir;
  }

  test('by a restored backup at the start is kept, and the log says where', async () => {
    const dir = await withRestoredBackup();
    const read = (server) => [server.call('GET', 'key'), server.logged.join('\n')];
    expect(await afterRestart(dir, AOF_ON, read)).toEqual(['backup', expect.stringMatching(/kept in .*replaced-/)]);
    expect([await valueAfterRestart(dir), await keptValue(dir)]).toEqual(['backup', 'logged']);
  });

  test.each(['CONFIG SET appendonly yes', 'BGREWRITEAOF'])('by a restored backup and %s is kept', async (command) => {
    const dir = await session(await withRestoredBackup(), AOF_OFF, 'SAVE', command);
    expect([await valueAfterRestart(dir), await keptValue(dir)]).toEqual(['backup', 'logged']);
  });

  test("is kept if it is another server's, and was never loaded", async () => {
    const dir = writeFiles(folderForTest(), [['appendonly.aof', encode(['SET', 'key', 'theirs'])]]);
    await session(dir, AOF_OFF, 'SET key ours', 'CONFIG SET appendonly yes');
    expect([await valueAfterRestart(dir), await keptValue(dir)]).toEqual(['ours', 'theirs']);
  });

  test('is removed if the data has come from it', async () => {
    const [off, on] = ['CONFIG SET appendonly no', 'CONFIG SET appendonly yes'];
    const dir = await session(folderForTest(), AOF_ON, 'SET key 1', off, on, 'INCR key', off, 'INCR key', 'SAVE');
    await session(dir, AOF_OFF, 'INCR key', 'SAVE');
    await session(dir, AOF_ON, 'INCR key', 'SAVE');
    await session(dir, AOF_OFF, 'BGREWRITEAOF', 'INCR key', 'BGREWRITEAOF', 'INCR key', 'SAVE');
    expect([await valueAfterRestart(dir), keptIn(dir)]).toEqual(['7', []]);
  });
});
