import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { encode } from '../support/client.ts';
import { afterRestart, boot, expectRefusal, folderForTest, readFiles, session } from './rig.ts';
import { writeFiles } from './simulated-disk.ts';

const AOF_ON = { appendonly: 'yes' };
const AOF_OFF = { appendonly: 'no' };
const valueAfterRestart = (dir, directives) => afterRestart(dir, directives, (server) => server.call('GET', 'key'));

describe('the AOF', () => {
  test('is on unless `save` or `appendonly` is given, and the log says what a crash loses', async () => {
    const read = (server) => [server.info('aof_enabled'), server.logged.at(-1)];
    const dir = folderForTest();
    expect(await afterRestart(dir, {}, read)).toEqual([
      '1',
      expect.stringContaining(`${dir}, with the AOF on. A crash`),
    ]);
    for (const directives of [{ save: '60 1' }, AOF_OFF]) {
      expect(await afterRestart(folderForTest(), directives, read)).toEqual([
        '0',
        expect.stringMatching(/crash loses/),
      ]);
    }
  });

  test('is built from a dump that is there alone', async () => {
    const dir = await session(folderForTest(), AOF_OFF, 'SET key saved', 'SAVE');
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('saved');
    expect(await valueAfterRestart(dir, AOF_OFF)).toBe('saved');
    rmSync(join(dir, 'dump.rdb'));
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('saved');
  });

  test('that was retired, and that another server has appended to since, does not give way to a dump', async () => {
    const dir = await session(folderForTest(), AOF_ON, 'SET key old', 'CONFIG SET appendonly no', 'SAVE');
    appendFileSync(join(dir, 'appendonlydir', 'appendonly.aof.1.incr.aof'), encode(['SET', 'key', 'newest']));
    await expectRefusal(dir, AOF_ON, 'is not the dump that was written with the AOF');
    rmSync(join(dir, 'dump.rdb'));
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('newest');
  });

  test("of another server is loaded, or passed over with a warning, as Redis's would be", async () => {
    const dir = await session(folderForTest(), AOF_OFF, 'SET key saved', 'SAVE');
    writeFileSync(join(dir, 'appendonly.aof'), encode(['SET', 'key', 'logged']));
    const read = (server) => [server.call('GET', 'key'), server.logged.join('\n')];
    expect(await afterRestart(dir, AOF_OFF, read)).toEqual(['saved', expect.stringContaining('is not loaded')]);
    await session(dir, AOF_ON, 'SAVE');
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('logged');

    const kept = readdirSync(dir).filter((name) => name.startsWith('dump.rdb.passed-over-'));
    const elsewhere = folderForTest();
    copyFileSync(join(dir, kept[0]), join(elsewhere, 'dump.rdb'));
    expect([kept.length, await valueAfterRestart(elsewhere, AOF_OFF)]).toEqual([1, 'saved']);
  });

  test('that nobody asked for is named after the dump, so that servers can share a folder', async () => {
    const dir = folderForTest();
    const servers = [{}, { dbfilename: 'a.rdb' }, { dbfilename: 'b.rdb' }];
    await session(dir, servers[0], 'SET key 0');
    await session(dir, servers[1], 'SET key 1');
    await afterRestart(dir, servers[0], () => session(dir, servers[2], 'SET key 2'));
    for (const [index, directives] of servers.entries()) {
      expect(await valueAfterRestart(dir, directives)).toBe(`${index}`);
      expect(await valueAfterRestart(dir, { ...directives, ...AOF_ON })).toBe(`${index}`);
    }
    await expectRefusal(dir, { ...servers[1], ...AOF_OFF }, 'has writes that');
  });

  test.each([[[]], [['SAVE']]])('keeps the usual name that it had without an owner, after %j', async (steps) => {
    const dir = await session(folderForTest(), { dbfilename: 'a.rdb', ...AOF_ON }, ...steps, 'SET key logged');
    const stamp = join(dir, 'appendonlydir', 'appendonly.aof.stamp');
    writeFileSync(stamp, JSON.stringify({ ...JSON.parse(readFileSync(stamp, 'utf8')), owner: undefined }));
    expect(await valueAfterRestart(dir, { dbfilename: 'a.rdb' })).toBe('logged');
    expect(await valueAfterRestart(dir, { dbfilename: 'a.rdb' })).toBe('logged');
  });
});

test('an empty dbfilename loads nothing and saves nothing, and the AOF still works', async () => {
  const dir = await session(folderForTest(), AOF_OFF, 'SET key saved', 'SAVE');
  const directives = { dbfilename: '', save: '', ...AOF_ON };
  await afterRestart(dir, directives, (server) => {
    expect(server.call('SET', 'key', 'logged', 'GET')).toBe(null);
    server.call('SAVE');
    expect(server.logged.at(-1)).toContain('Failed saving');
  });
  expect(await valueAfterRestart(dir, directives)).toBe('logged');
  expect(readdirSync(dir).sort()).toEqual(['appendonlydir', 'dump.rdb']);
});

describe('the start stops', () => {
  test.each([[[]], [['SAVE']], [['BGSAVE', 'BGREWRITEAOF']]])(
    'if the AOF is off and ahead, after %j',
    async (steps) => {
      const dir = await session(folderForTest(), AOF_ON, 'SET key old', ...steps, 'SET key new');
      await expectRefusal(dir, AOF_OFF, /appendonlydir has writes that .*dump.rdb lacks.*'appendonly yes'.*move/);
      expect(await valueAfterRestart(dir, AOF_ON)).toBe('new');
    },
  );

  test('if a backup has been put beside the AOF, until one of them is moved away', async () => {
    const dir = await session(folderForTest(), AOF_ON, 'SET key old', 'SAVE');
    copyFileSync(join(dir, 'dump.rdb'), join(dir, 'backup'));
    await session(dir, AOF_ON, 'SET key new', 'BGSAVE');
    copyFileSync(join(dir, 'backup'), join(dir, 'dump.rdb'));
    for (const directives of [AOF_ON, AOF_OFF])
      await expectRefusal(dir, directives, /dump.rdb is not the dump.*appendonlydir/);
    const copy = writeFiles(folderForTest(), readFiles(dir));
    rmSync(join(copy, 'dump.rdb'));
    renameSync(join(dir, 'appendonlydir'), join(dir, 'aside'));
    expect([await valueAfterRestart(copy, AOF_ON), await valueAfterRestart(dir, AOF_ON)]).toEqual(['new', 'old']);
  });

  test('if the manifest of our AOF is gone', async () => {
    const dir = await session(folderForTest(), AOF_ON, 'SET key value');
    rmSync(join(dir, 'appendonlydir/appendonly.aof.manifest'));
    await expectRefusal(dir, AOF_ON, /manifest is missing/);
  });

  test('at a damaged dump, and gives the offset', async () => {
    const dir = await session(folderForTest(), AOF_OFF, 'SET key value', 'SAVE');
    writeFiles(dir, [['dump.rdb', readFiles(dir)[0][1].replace('value', 'VALUE')]]);
    for (const directives of [AOF_ON, AOF_OFF]) await expectRefusal(dir, directives, /dump.rdb is damaged.*offset \d+/);
  });
});

describe('the start goes on', () => {
  test('with the AOF off after a clean stop, and with it on again later', async () => {
    const dir = folderForTest();
    const server = await boot(dir);
    server.call('SET', 'key', 'first');
    server.call('BGREWRITEAOF');
    await server.settle();
    server.shutDown();
    expect(await valueAfterRestart(dir, AOF_OFF)).toBe('first');
    await session(dir, AOF_OFF, 'SET key second', 'SAVE');
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('second');
  });

  test('with whichever is newer, once the AOF has been switched off', async () => {
    const steps = ['SET key saved', 'SAVE', 'SET key logged', 'CONFIG SET appendonly no', 'SET key later'];
    const after = async (directives, ...more) =>
      valueAfterRestart(await session(folderForTest(), AOF_ON, ...steps, ...more), directives);
    expect([await after(AOF_OFF), await after(AOF_ON), await after(AOF_ON, 'SAVE')]).toEqual([
      'saved',
      'logged',
      'later',
    ]);
  });

  test('in a copy of the folder', async () => {
    const dir = await session(folderForTest(), AOF_ON, 'SET key old', 'SAVE', 'SET key new');
    expect(await valueAfterRestart(writeFiles(folderForTest(), readFiles(dir)), AOF_ON)).toBe('new');
  });

  test('after a backup was saved under another name', async () => {
    const steps = ['SAVE', 'SET key value', 'CONFIG SET dbfilename backup.rdb', 'SAVE'];
    const dir = await session(folderForTest(), { ...AOF_ON, 'enable-protected-configs': 'yes' }, ...steps);
    expect(await valueAfterRestart(dir, AOF_ON)).toBe('value');
  });
});

describe('the files', () => {
  test.each(['short', 'long'.repeat(30)])('are kept from a second server, in a folder named %s', async (name) => {
    const dir = join(folderForTest(), name);
    mkdirSync(dir);
    const first = await boot(dir);
    for (const directives of [{ save: '60 1' }, { ...AOF_ON, save: '' }]) {
      await expectRefusal(dir, directives, /is in use by another server/);
    }
    first.call('SET', 'key', 'value');
    await session(dir, { save: '' });
    await session(dir, { dbfilename: 'other.rdb', appendfilename: 'other.aof' }, 'SAVE');
    first.kill();
    expect(await valueAfterRestart(dir, {})).toBe('value');
  });

  test('are readable by their owner alone', async () => {
    const dir = await session(folderForTest(), {}, 'SET key value', 'BGSAVE', 'BGREWRITEAOF');
    const names = ['appendonlydir', ...readFiles(dir).map(([name]) => name)];
    expect(names.map((name) => statSync(join(dir, name)).mode & 0o777)).toEqual([0o700, ...Array(5).fill(0o600)]);
  });
});
