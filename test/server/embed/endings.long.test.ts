import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { open } from 'redthread';
import { afterAll, expect, test } from 'vitest';
import { launch, scratchFolder } from '../../support/process.ts';

const root = scratchFolder();
afterAll(() => rmSync(root, { recursive: true }));

async function run(name, ...args) {
  const TMPDIR = join(root, name);
  mkdirSync(TMPDIR, { recursive: true });
  const host = launch([process.execPath, ...args], { env: { ...process.env, TMPDIR } });
  await host.exited;
  return { output: host.output, leftovers: readdirSync(TMPDIR) };
}

test('a program that never closes its database loses no acknowledged write, however it ends', async () => {
  const dir = join(root, 'data');
  for (const [index, ending] of ['kill', 'return', 'exit', 'throw'].entries()) {
    const { output, leftovers } = await run('tmp', resolve('test/server/embed/writing-host.cjs'), dir, ending);
    expect([output, leftovers]).toEqual([expect.stringContaining(`count ${300 * (index + 1)}\n`), []]);
  }
  expect(readdirSync(dir)).toEqual(['appendonlydir']);
  const db = await open(dir);
  expect(await db.call('GET', 'n').finally(db.close)).toBe('1200');
});

test('no temporary folder outlives its process, or the next start if it was killed while it had files', async () => {
  const ending = (code) =>
    run('scratch', '-e', `const { startServer } = require('redthread'); (async () => { ${code} })()`);
  const kill = "process.kill(process.pid, 'SIGKILL')";
  const killed = await ending(`await startServer(); await startServer({ appendonly: true }); ${kill}`);
  expect(killed.leftovers).toHaveLength(1);
  const old = JSON.stringify(join(root, 'scratch', killed.leftovers[0]));
  const swept = `while (fs.existsSync(${old})) await new Promise((done) => setTimeout(done, 5))`;
  expect(await ending(`await startServer({ appendonly: true }); ${swept}; process.exit()`)).toEqual({
    output: '',
    leftovers: [],
  });
});
