import { closeSync, existsSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';

/** In place of Unix sockets, Node on Windows has named pipes. They are no files, and go with their process. */
export const HAS_NAMED_PIPES = process.platform === 'win32';
const PIPE_PREFIX = /^[\\/]{2}[.?][\\/]pipe[\\/]/i;

/** Node cuts a longer path short without a word, and binds whatever that names. */
export const MAX_SOCKET_PATH_BYTES = HAS_NAMED_PIPES ? 256 : process.platform === 'linux' ? 107 : 103;

export interface SocketPath {
  readonly path: string;
  /** Comes after the socket is closed, because Node then removes its file by this path. */
  release(): void;
}

function fits(path: string): boolean {
  return Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES;
}

export function pipePath(name: string): string {
  return `\\\\.\\pipe\\${name}`;
}

/** Where a socket of this name can be that belongs to no folder. On macOS, the temporary folder leaves little room. */
export function temporarySocketPath(name: string): string {
  if (HAS_NAMED_PIPES) return pipePath(name);
  const path = join(tmpdir(), name);
  return fits(path) ? path : join('/tmp', name);
}

/**
 * A name for a Unix socket that is short enough to bind, however deep its folder. Redis changes into `dir` for that,
 * which a thread cannot. Throws if there is none.
 */
export function shortSocketPath(absolutePath: string): SocketPath {
  if (HAS_NAMED_PIPES && !PIPE_PREFIX.test(absolutePath)) {
    throw new Error(`on Windows it must be a named pipe, such as ${pipePath('redis')}`);
  }
  if (fits(absolutePath)) return { path: absolutePath, release() {} };
  const folder = openSync(dirname(absolutePath), 'r');
  const byDescriptor = `/proc/self/fd/${folder}/${basename(absolutePath)}`;
  if (fits(byDescriptor) && existsSync(dirname(byDescriptor))) {
    return { path: byDescriptor, release: () => closeSync(folder) };
  }
  closeSync(folder);
  const fromHere = `./${relative('.', absolutePath)}`;
  if (fits(fromHere)) return { path: fromHere, release() {} };
  throw new Error(`the path is too long: the system allows ${MAX_SOCKET_PATH_BYTES} bytes`);
}
