import type { Disk } from '../../../persistence/disk.ts';
import { realDisk } from '../../../persistence/real-disk.ts';
import { removeFile, renameFile } from '../../../system/file-names.ts';

/**
 * The real disk leaves the freeing of a file to a close in the background. Node calls such a close off when the thread
 * ends, and the descriptor would stay open in the host.
 */
export const embeddedDisk: Disk = { ...realDisk, rename: renameFile, remove: removeFile };
