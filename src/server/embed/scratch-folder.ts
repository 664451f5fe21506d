/**
 * The temporary folder of a server that was given no `dir`.
 *
 * Nothing runs when a process is killed, so the surest way to leave no folder behind is to have none. It is removed as
 * soon as the server has started, and made again when something needs it. One that a killed process did leave has that
 * process's id in its name, and the next server to start on the machine removes it.
 */
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, mkdtempSync, readlinkSync, rmdirSync, rmSync } from 'node:fs';
import { opendir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';

export const PRIVATE_FOLDER_MODE = 0o700;

/** Containers can share a temporary folder, and the id of a process in one means nothing in another. */
function prefixOfMachine(): string {
  let processes = '';
  try {
    processes = readlinkSync('/proc/self/ns/pid');
  } catch {
    // Only Linux has more than one set of ids.
  }
  return `redthread-${createHash('sha256').update(`${hostname()} ${processes}`).digest('hex').slice(0, 6)}-`;
}

function isOurs(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

function hasEnded(processId: number): boolean {
  try {
    return !process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export function makeScratchFolder(): string {
  return mkdtempSync(join(tmpdir(), `${prefixOfMachine()}${process.pid}-`));
}

export function removeIfEmpty(path: string): void {
  try {
    rmdirSync(path);
  } catch {
    // It is in use.
  }
}

/** Throws if another user has taken its name meanwhile. */
export function restoreScratchFolder(path: string): void {
  try {
    mkdirSync(path, PRIVATE_FOLDER_MODE);
  } catch (error) {
    if (!isOurs(path)) throw error;
  }
}

export function removeFolder(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

export async function removeAbandonedFolders(): Promise<void> {
  const pattern = new RegExp(`^${prefixOfMachine()}(\\d+)-\\w{6}$`);
  for await (const { name } of await opendir(tmpdir(), { bufferSize: 1024 })) {
    const owner = pattern.exec(name)?.[1];
    const path = join(tmpdir(), name);
    if (owner && hasEnded(Number(owner)) && isOurs(path)) await rm(path, { recursive: true, force: true });
  }
}
