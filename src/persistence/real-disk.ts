/** The Disk of the operating system. */

import {
  close,
  constants,
  copyFile,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  linkSync,
  mkdirSync,
  openSync,
  writeSync,
} from 'node:fs';
import { removeFile, renameFile } from '../system/file-names.ts';
import { syncFolder, syncFolderLater } from '../system/folder-sync.ts';
import { closeHeld, openHeld } from '../system/held-files.ts';
import { attempt, type Disk } from './disk.ts';

const FILE_MODE = 0o600;
const FOLDER_MODE = 0o700;
const MAX_WRITE_BYTES = 2 ** 30;

const IS_WINDOWS = process.platform === 'win32';
/** Windows does not truncate a file that is open for appending. So there each write is told where the file ends. */
const APPEND = IS_WINDOWS ? 0 : constants.O_APPEND;
const endOf = (fd: number): number | null => (IS_WINDOWS ? fstatSync(fd).size : null);

/**
 * Freeing a large file takes long, and happens when it is last closed. This leaves that to another thread, but not on
 * Windows, which replaces no file that is open.
 */
function unlinking(path: string, unlink: () => void): void {
  let fd: number | undefined;
  attempt(() => {
    if (!IS_WINDOWS) fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  });
  try {
    unlink();
  } finally {
    if (fd !== undefined) close(fd, () => {});
  }
}

export const realDisk: Disk = {
  create(path) {
    removeFile(path);
    return openHeld(path, constants.O_RDWR | constants.O_CREAT | constants.O_EXCL | APPEND, FILE_MODE);
  },
  open: (path) => openHeld(path, constants.O_RDWR | APPEND),
  append: (fd, bytes) => writeSync(fd, bytes, 0, Math.min(bytes.length, MAX_WRITE_BYTES), endOf(fd)),
  truncate: ftruncateSync,
  sync: fdatasyncSync,
  syncLater: (fd, done) => fdatasync(fd, (error) => done(error ?? undefined)),
  close: closeHeld,
  copyLater: (from, to, done) => copyFile(from, to, constants.COPYFILE_FICLONE, (error) => done(error ?? undefined)),
  rename: (from, to) => unlinking(to, () => renameFile(from, to)),
  link: linkSync,
  remove: (path) => unlinking(path, () => removeFile(path)),
  makeFolder: (path) => void mkdirSync(path, { recursive: true, mode: FOLDER_MODE }),
  syncFolder,
  syncFolderLater,
};
