/** Every operation that changes a data file goes through a Disk, so that tests can cut the power between any two. */
import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';

export type Done = (error?: Error) => void;

export interface Disk {
  /** Makes a new, empty file in place of any other, to append to and to read. */
  create(path: string): number;
  /** Opens a file that exists, to append to. */
  open(path: string): number;
  /** Returns how many of the bytes were taken. */
  append(fd: number, bytes: Uint8Array): number;
  truncate(fd: number, sizeBytes: number): void;
  sync(fd: number): void;
  syncLater(fd: number, done: Done): void;
  close(fd: number): void;
  /** The copy is not synced. */
  copyLater(from: string, to: string, done: Done): void;
  rename(from: string, to: string): void;
  /** Gives a file a second name. */
  link(from: string, to: string): void;
  /** A missing file is no error. */
  remove(path: string): void;
  makeFolder(path: string): void;
  /** Makes the creations, renamings and removals in a folder last. */
  syncFolder(path: string): void;
  syncFolderLater(path: string, done: Done): void;
}

/** Some of Deno's have nothing but a code, such as ENOSPC. Node's own codes have an underscore. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && ('syscall' in error || ('code' in error && /^E[A-Z]+$/.test(`${error.code}`)));
}

/** Returns the error if the system refuses `action`. Any other error is a fault of ours, and is thrown on. */
export function attempt(action: () => void): NodeJS.ErrnoException | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (isSystemError(error)) return error;
    throw error;
  }
}

/** In the C library's words, such as "No space left on device". */
export function reasonOf(error: Error): string {
  const text = isSystemError(error) ? new Map(getSystemErrorMap().values()).get(error.code ?? '') : undefined;
  return text ? text[0].toUpperCase() + text.slice(1) : error.message;
}

/** Opens a file for `read`. */
export function withFile<T>(path: string, read: (fd: number) => T): T {
  const fd = openSync(path, 'r');
  try {
    return read(fd);
  } finally {
    closeSync(fd);
  }
}

export function appendAll(disk: Disk, fd: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += disk.append(fd, done === 0 ? bytes : bytes.subarray(done));
}

/** Writes a whole file and syncs it, or leaves none. */
export function writeFile(disk: Disk, path: string, pieces: Iterable<Uint8Array>): void {
  const fd = disk.create(path);
  try {
    for (const piece of pieces) appendAll(disk, fd, piece);
    disk.sync(fd);
  } catch (error) {
    disk.remove(path);
    throw error;
  } finally {
    disk.close(fd);
  }
}

/** Gives a small file new content. After a crash at any point, it has the old content or the new. */
export function replaceFile(disk: Disk, path: string, content: Uint8Array): void {
  const temporaryPath = `${path}.tmp`;
  writeFile(disk, temporaryPath, [content]);
  disk.rename(temporaryPath, path);
  disk.syncFolder(dirname(path));
}
