/**
 * The entry point of a core thread, and of an embedded server's supervisor. It runs the bundle that its argument names, from compiled code.
 *
 * Compiling is half of a start, and a test suite starts a server for each file. V8's compiled code is good for one version
 * of it alone, so it cannot be shipped: the first start leaves it in `dist/.cache/`, which is as safe as the code beside
 * it. V8 checks little of what it is given, so the file begins with a hash of the bundle and of the rest of the file.
 */
import { createHash, randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { distPath } from '../system/programs.ts';

const HASH_BYTES = 32;
const OPENING = '(function (require, __filename) {';
const CLOSING = '\n})';
/**
 * The files, of under 2 MB each, are read in turn into one buffer. It takes memory only where it is written. It is over
 * 32 MiB because once glibc has freed a smaller one, each thread keeps twice that size in free memory for good.
 */
const ROOM_BYTES = 33 * 1024 ** 2;

const name = process.argv[2];
const path = distPath(`${name}.cjs`);
const cachePath = distPath(`.cache/${name}-${process.versions.v8}-${process.arch}`);

function hashOf(sourceHash: Buffer, code: Buffer): Buffer {
  return createHash('sha256').update(sourceHash).update(code).digest();
}

/** Returns the file's size. */
function readInto(room: Buffer, filePath: string): number {
  const fd = openSync(filePath, 'r');
  try {
    for (let sizeBytes = 0; ; ) {
      const readBytes = readSync(fd, room, sizeBytes, room.length - sizeBytes, null);
      if (readBytes === 0) return sizeBytes;
      sizeBytes += readBytes;
    }
  } finally {
    closeSync(fd);
  }
}

function readCode(sourceHash: Buffer, room: Buffer): Buffer | undefined {
  try {
    const code = room.subarray(HASH_BYTES, readInto(room, cachePath));
    return hashOf(sourceHash, code).equals(room.subarray(0, HASH_BYTES)) ? code : undefined;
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

/** It is apart from the running, so that its buffer is garbage while it is still young. */
function compile() {
  const room = Buffer.allocUnsafeSlow(ROOM_BYTES);
  // Joined as bytes, since a string would be copied.
  const sourceStart = room.write(OPENING);
  const sourceEnd = sourceStart + readInto(room.subarray(sourceStart), path);
  const sourceHash = createHash('sha256').update(room.subarray(sourceStart, sourceEnd)).digest();
  const text = room.toString('utf8', 0, sourceEnd + room.write(CLOSING, sourceEnd));
  const cachedData = readCode(sourceHash, room);
  const script = new Script(text, { filename: path, cachedData });
  return { script, sourceHash, isCached: cachedData !== undefined && !script.cachedDataRejected };
}

const { script, sourceHash, isCached } = compile();
script.runInThisContext()(createRequire(path), path);
// By now, the functions that a start needs have been compiled too.
if (!isCached) keepCode(sourceHash, script);
