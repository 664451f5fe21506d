/** Syncing a folder is what makes the creations, renamings and removals in it last. */
import { closeSync, fsync, fsyncSync, openSync } from 'node:fs';

/** What a file system that cannot sync a folder says. Nothing more can be done there, so it is no failure. */
const UNSUPPORTED = ['EINVAL', 'EBADF', 'EPERM', 'ENOTSUP'];

function isUnsupported({ code = '' }: NodeJS.ErrnoException): boolean {
  return UNSUPPORTED.includes(code);
}

export function syncFolder(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } catch (error) {
    if (!isUnsupported(error as Error)) throw error;
  } finally {
    closeSync(fd);
  }
}

export function syncFolderLater(path: string, done: (error?: Error) => void): void {
  const fd = openSync(path, 'r');
  fsync(fd, (error) => {
    closeSync(fd);
    done(error && !isUnsupported(error) ? error : undefined);
  });
}
