import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt, type Disk } from './disk.ts';

/** A new name for a file that is to become `path`, or to join it. */
export function temporaryPathFor(path: string): string {
  return join(dirname(path), `temp-${process.pid}-${randomBytes(4).toString('hex')}-${basename(path)}`);
}

/** Removes those that a server left when it was killed. One that still runs keeps its own. */
export function clearTemporaryFiles(disk: Disk, path: string): void {
  const folder = dirname(path);
  attempt(() => {
    for (const name of readdirSync(folder)) {
      const [, pid, target] = /^temp-(\d{1,9})-[0-9a-f]{8}-(.*?)(?:-overflow)?$/s.exec(name) ?? [];
      if (target === basename(path) && !isAnotherProcess(Number(pid))) disk.remove(join(folder, name));
    }
  });
}

/** In a container, each start has the same process id. */
function isAnotherProcess(pid: number): boolean {
  return pid !== process.pid && attempt(() => process.kill(pid, 0))?.code !== 'ESRCH';
}
