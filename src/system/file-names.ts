/**
 * Renaming and removing files. Windows can refuse both while another program has the file open, and virus scanners and
 * indexers open every new file for a moment. So there a refusal is tried again for a while before it counts.
 */
import { existsSync, renameSync, unlinkSync } from 'node:fs';
import { sleep } from './sleep.ts';

const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];
/** Each wait is twice the one before, so together they take about a second. */
const LONGEST_WAIT_MS = 512;

function mayBeInUse(error: unknown): boolean {
  return process.platform === 'win32' && IN_USE.includes((error as NodeJS.ErrnoException).code ?? '');
}

function patiently(action: () => void): void {
  for (let waitMs = 1; ; waitMs *= 2) {
    try {
      action();
      return;
    } catch (error) {
      if (!mayBeInUse(error) || waitMs > LONGEST_WAIT_MS) throw error;
      sleep(waitMs);
    }
  }
}

/** Replaces `to` in one step, if it exists. */
export function renameFile(from: string, to: string): void {
  patiently(() => renameSync(from, to));
}

/** A missing file is no error. */
export function removeFile(path: string): void {
  patiently(() => {
    try {
      unlinkSync(path);
    } catch (error) {
      // On Windows, a removed file that is still open can keep its name, under which everything is then refused.
      const isGone = (error as NodeJS.ErrnoException).code === 'ENOENT' || (mayBeInUse(error) && !existsSync(path));
      if (!isGone) throw error;
    }
  });
}
