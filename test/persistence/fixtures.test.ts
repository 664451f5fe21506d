// Files that released versions wrote. They are never changed: a new format adds a folder.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { afterRestart, folderForTest, readFiles } from './rig.ts';
import { writeFiles } from './simulated-disk.ts';

const FIXTURES = join(process.cwd(), 'test/fixtures/persistence');

/** Each folder's expected.json has, for `appendonly` yes and no, commands with their replies. */
test.each(readdirSync(FIXTURES))('the data in %s still loads', async (name) => {
  const expected = JSON.parse(readFileSync(join(FIXTURES, name, 'expected.json'), 'utf8'));
  for (const [appendonly, checks] of Object.entries(expected)) {
    const dir = writeFiles(folderForTest(), readFiles(join(FIXTURES, name)));
    const run = (server) => checks.map(([command]) => [command, server.call(...command)]);
    expect(await afterRestart(dir, { appendonly }, run)).toEqual(checks);
  }
});
