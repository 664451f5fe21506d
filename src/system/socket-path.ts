import { closeSync, existsSync, openSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';

/** Node cuts a longer path short without a word, and binds whatever that names. */
export const MAX_SOCKET_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

export interface SocketPath {
  readonly path: string;
  /** Comes after the socket is closed, because Node then removes its file by this path. */
  release(): void;
}

function fits(path: string): boolean {
  return Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES;
}

/**
 * A name for a Unix socket that is short enough to bind, however deep its folder. Redis changes into `dir` for that,
 * which a thread cannot. Throws if there is none.
 */
export function shortSocketPath(absolutePath: string): SocketPath {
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
