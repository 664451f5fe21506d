// Module hooks with which Node imports TypeScript.
import { readFile } from 'node:fs/promises';
import { transform } from 'esbuild';

const tsconfigRaw = await readFile(new URL('../../tsconfig.json', import.meta.url), 'utf8');

export async function load(url, context, nextLoad) {
  if (!new URL(url).pathname.endsWith('.ts')) return nextLoad(url, context);
  const options = {
    loader: 'ts',
    target: `node${process.versions.node}`,
    tsconfigRaw,
    sourcefile: url,
    sourcemap: 'inline',
  };
  const { code } = await transform(await readFile(new URL(url)), options);
  return { format: 'module', source: code, shortCircuit: true };
}
