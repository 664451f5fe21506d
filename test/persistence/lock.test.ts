import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileLock } from '../../src/persistence/lock.ts';
import { folderForTest } from './rig.ts';

/** A folder with a lock's file that nobody listens on, and that file's name. */
function folderWithStaleLock() {
  const dir = folderForTest();
  const lock = new FileLock(dir, 'dump.rdb');
  lock.tryAcquire();
  const [name] = readdirSync(dir);
  lock.release();
  writeFileSync(join(dir, name), '');
  return { dir, name };
}

function lockForTest(dir) {
  const lock = new FileLock(dir, 'dump.rdb');
  onTestFinished(() => lock.release());
  return lock;
}

test.each([2, 8])('of %i servers that find a stale lock at once, exactly one takes it', async (count) => {
  const { dir, name } = folderWithStaleLock();
  const outcomes = await Promise.all(Array.from({ length: count }, () => lockForTest(dir).acquire()));
  expect(outcomes.filter(Boolean)).toHaveLength(1);
  expect(readdirSync(dir)).toEqual([name]);
});

test('a server that was killed while it cleared a lock is not in the way', async () => {
  const { dir, name } = folderWithStaleLock();
  writeFileSync(join(dir, name.replace(/lock$/, '0a1b')), '');
  expect(await lockForTest(dir).acquire()).toBe(true);
  expect(readdirSync(dir)).toEqual([name]);
});
