import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { COMMON_JS, FAST_BUNDLE } from '../../scripts/bundling.js';
import { buildLazyParts } from '../../scripts/lazy-parts.js';
import { scratchFolder } from '../support/process.ts';

const SOURCES = {
  'main.ts': `import { loads } from './state.ts';\nexport { greet } from './first.lazy.ts';\nexport const loaded = () => loads;`,
  'state.ts': 'export const loads: string[] = [];',
  'first.lazy.ts': `export { greet } from './body.ts';`,
  'body.ts': `import { shout } from './second.lazy.ts';\nimport { loads } from './state.ts';
loads.push('first');
export const greet = (name: string, isLoud: boolean) => (isLoud ? shout(name) : 'hello ' + name);`,
  'second.lazy.ts': `import { loads } from './state.ts';\nloads.push('second');\nexport const shout = (text: string) => text + '!';`,
};

async function bundle() {
  const root = scratchFolder();
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'src'));
  symlinkSync(join(FAST_BUNDLE.absWorkingDir, 'src/system'), join(root, 'src/system'), 'junction');
  for (const [name, text] of Object.entries(SOURCES)) writeFileSync(join(root, 'src', name), text);
  const options = { ...FAST_BUNDLE, ...COMMON_JS, absWorkingDir: root, tsconfig: undefined, outdir: 'dist' };
  const { plugin } = await buildLazyParts('src/main.ts', options);
  await build({ ...options, format: 'cjs', entryPoints: ['src/main.ts'], plugins: [plugin] });
  const path = (name) => join(root, 'dist', name);
  return { path, program: createRequire(import.meta.url)(path('main.cjs')) };
}

test('a lazy part is in a bundle of its own, loads once at its first call, and shares state with the rest', async () => {
  const { path, program } = await bundle();
  expect(readFileSync(path('main.cjs'), 'utf8')).not.toContain('hello');
  expect(program.loaded()).toEqual([]);
  expect([program.greet('a'), program.greet('b'), program.loaded()]).toEqual(['hello a', 'hello b', ['first']]);
  expect([program.greet('c', true), program.loaded()]).toEqual(['c!', ['first', 'second']]);
});

test('a lazy part loads as it was at the start, whatever an upgrade has done to its file', async () => {
  const { path, program } = await bundle();
  rmSync(path('first.lazy.cjs'));
  writeFileSync(path('second.lazy.cjs'), 'throw new Error()');
  expect(program.greet('c', true)).toBe('c!');
});
