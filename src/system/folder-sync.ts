/** Syncing a folder is what makes the creations, renamings and removals in it last. */
import { closeSync, fsync, fsyncSync, openSync } from 'node:fs';

/** What a file system that cannot sync a folder says. Nothing more can be done there, so it is no failure. */
const UNSUPPORTED = ['EINVAL', 'EBADF', 'EPERM', 'ENOTSUP', 'EISDIR'];

function isUnsupported({ code = '' }: NodeJS.ErrnoException): boolean {
  return UNSUPPORTED.includes(code);
}

/** Windows syncs only what is open for writing, and other systems open a folder only for reading. */
function openFolder(path: string): number | undefined {
  if (process.platform !== 'win32') return openSync(path, 'r');
  try {
    return openSync(path, 'r+');
  } catch (error) {
    if (!isUnsupported(error as Error)) throw error;
    return undefined;
  }
}

export function syncFolder(path: string): void {
  const fd = openFolder(path);
  if (fd === undefined) return;
  try {
    fsyncSync(fd);
  } catch (error) {
    if (!isUnsupported(error as Error)) throw error;
  } finally {
    closeSync(fd);
  }
}

export function syncFolderLater(path: string, done: (error?: Error) => void): void {
  const fd = openFolder(path);
  if (fd === undefined) {
    setImmediate(done);
    return;
  }
  fsync(fd, (error) => {
    closeSync(fd);
    done(error && !isUnsupported(error) ? error : undefined);
  });
}
