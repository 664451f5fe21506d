/**
 * The entry point of a core thread, and of an embedded server's supervisor. It runs the bundle that its argument names, from compiled code.
 *
 * Compiling is half of a start, and a test suite starts a server for each file. V8's compiled code is good for one version
 * of it alone, so it cannot be shipped: the first start leaves it in `dist/.cache/`, which is as safe as the code beside
 * it. V8 checks little of what it is given, so the file begins with a hash of the bundle and of the rest of the file.
 */
import { createHash, randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { distPath } from '../system/programs.ts';

const HASH_BYTES = 32;
const OPENING = Buffer.from('(function (require, __filename) {');
const CLOSING = Buffer.from('\n})');

const name = process.argv[2];
const path = distPath(`${name}.cjs`);
const cachePath = distPath(`.cache/${name}-${process.versions.v8}-${process.arch}`);

function hashOf(sourceHash: Buffer, code: Buffer): Buffer {
  return createHash('sha256').update(sourceHash).update(code).digest();
}

function readCode(sourceHash: Buffer): Buffer | undefined {
  try {
    const file = readFileSync(cachePath);
    const code = file.subarray(HASH_BYTES);
    return hashOf(sourceHash, code).equals(file.subarray(0, HASH_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

/** Where the package's folder cannot be written, every start compiles. */
function keepCode(sourceHash: Buffer, script: Script): void {
  const draft = `${cachePath}.${randomUUID()}`;
  try {
    mkdirSync(dirname(cachePath), { recursive: true });
    accessSync(dirname(cachePath), constants.W_OK);
  } catch {
    return;
  }
  try {
    const code = script.createCachedData();
    writeFileSync(draft, Buffer.concat([hashOf(sourceHash, code), code]));
    renameSync(draft, cachePath);
  } catch {
    rmSync(draft, { force: true });
  }
}

/** It is apart from the running, so that its megabytes of buffers are garbage while they are still young. */
function compile() {
  const source = readFileSync(path);
  const sourceHash = createHash('sha256').update(source).digest();
  const cachedData = readCode(sourceHash);
  // Joined as bytes, since a string would be copied.
  const text = Buffer.concat([OPENING, source, CLOSING]).toString();
  const script = new Script(text, { filename: path, cachedData });
  return { script, sourceHash, isCached: cachedData !== undefined && !script.cachedDataRejected };
}

const { script, sourceHash, isCached } = compile();
script.runInThisContext()(createRequire(path), path);
// By now, the functions that a start needs have been compiled too.
if (!isCached) keepCode(sourceHash, script);
