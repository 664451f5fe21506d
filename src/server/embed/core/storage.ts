import type { Config } from '../../../config/config.ts';
import { attempt, type Disk } from '../../../persistence/disk.ts';
import { restoreScratchFolder } from '../scratch-folder.ts';
import { embeddedDisk } from './disk.ts';
import { ThreadedWriter } from './threaded-writer.ts';

/** The disk and the writer of an embedded server. They bring its scratch folder back before they write there. */
export function embeddedStorage(config: Config, scratchFolder: string | undefined) {
  if (scratchFolder === undefined) return { disk: embeddedDisk, writer: new ThreadedWriter() };
  const restore = (): void => restoreScratchFolder(scratchFolder);
  const restoring =
    <T>(write: (path: string) => T) =>
    (path: string): T => {
      restore();
      return write(path);
    };
  // These take a lock in the folder.
  config.onChange(['save', 'appendonly'], () => attempt(restore));
  const { create, makeFolder } = embeddedDisk;
  const disk: Disk = { ...embeddedDisk, create: restoring(create), makeFolder: restoring(makeFolder) };
  return { disk, writer: new ThreadedWriter(() => attempt(restore)) };
}
