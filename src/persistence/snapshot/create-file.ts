import type { Disk } from '../disk.ts';
import { CommandFormat } from './command-format.ts';
import type { FilePlan } from './plan.ts';
import { RdbFormat } from './rdb-format.ts';
import { SnapshotFile } from './snapshot-file.ts';

export function createFile(disk: Disk, plan: FilePlan): SnapshotFile {
  return new SnapshotFile(disk, plan, plan.format === 'rdb' ? RdbFormat : CommandFormat);
}
