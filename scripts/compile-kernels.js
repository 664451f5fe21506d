// Compiles src/kernels/assembly/ into src/kernels/compiled.js, unless that was made from the same source.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const script = fileURLToPath(import.meta.url);
const root = join(script, '../..');
const sources = join(root, 'src/kernels/assembly');
const output = join(root, 'src/kernels/compiled.js');

/** In pages of 64 KiB. The memory never grows, because that would detach its buffer and slow every typed array. */
const MEMORY_PAGES = 19;
/** The kernels' tables must end before the scratch part of the memory. */
const TABLES_MAX_BYTES = 64 * 1024;
const OPTIONS = [
  ...['--lowMemoryLimit', `${TABLES_MAX_BYTES}`],
  ...['--optimizeLevel', '3', '--shrinkLevel', '0', '--runtime', 'stub', '--noAssert', '--use', 'abort='],
  ...['--initialMemory', `${MEMORY_PAGES}`, '--maximumMemory', `${MEMORY_PAGES}`],
];

function fingerprint() {
  const hash = createHash('sha256');
  const inputs = readdirSync(sources).map((name) => join(sources, name));
  for (const path of [script, join(root, 'node_modules/assemblyscript/package.json'), ...inputs.sort()]) {
    hash.update(readFileSync(path));
  }
  return hash.digest('hex');
}

async function compile(features) {
  const asc = await import('assemblyscript/asc');
  let binary;
  const { error, stderr } = await asc.main(['index.ts', '--baseDir', sources, '-o', 'out', ...OPTIONS, ...features], {
    writeFile(_, content) {
      binary = content;
    },
  });
  if (error) throw new Error(`The kernels do not compile:\n${stderr}`);
  return binary;
}

/** Binaryen writes an ES module that makes an instance as it loads. This is a script whose value is that instance. */
async function translate(binary) {
  const { default: binaryen } = await import('assemblyscript/binaryen');
  const { transform } = await import('esbuild');
  const body = binaryen
    .readBinary(binary)
    .emitAsmjs()
    .replace(/^export .*$/gm, '');
  return (
    await transform(`(() => {${body}\nreturn retasmFunc;})()`, { minifyIdentifiers: true, minifyWhitespace: true })
  ).code;
}

export default async function compileKernels() {
  const heading = `// Written by scripts/compile-kernels.js from source ${fingerprint()}\n`;
  if (existsSync(output) && readFileSync(output, 'utf8').startsWith(heading)) return;
  const vectorised = await compile(['--enable', 'simd']);
  const plain = await translate(await compile(['--disable', 'bulk-memory,nontrapping-f2i,sign-extension']));
  const draft = `${output}.${process.pid}`;
  writeFileSync(
    draft,
    `${heading}export const WEB_ASSEMBLY_BASE64 = '${Buffer.from(vectorised).toString('base64')}';\n` +
      `export const PLAIN_SCRIPT = ${JSON.stringify(plain)};\n`,
  );
  renameSync(draft, output);
}
