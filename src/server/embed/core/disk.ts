import { renameSync, rmSync } from 'node:fs';
import { type Disk, realDisk } from '../../../persistence/disk.ts';

/**
 * The real disk leaves the freeing of a file to a close in the background. Node calls such a close off when the thread
 * ends, and the descriptor would stay open in the host.
 */
export const embeddedDisk: Disk = {
  ...realDisk,
  rename: renameSync,
  remove: (path) => rmSync(path, { force: true }),
};
