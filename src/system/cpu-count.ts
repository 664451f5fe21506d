import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { findControlGroups } from './control-group.ts';
import { readSystemFile } from './proc.ts';

/** The CPUs that this process may keep busy. Node 20 counts those that it may run on, but ignores a container's quota. */
export function usableCpuCount(): number {
  return Math.max(Math.min(availableParallelism(), Math.floor(cpuQuota())), 1);
}

/** The lowest quota of the process's control group and those above it, in CPUs. */
export function cpuQuota(root = '/'): number {
  const { version, folders } = findControlGroups('cpu', root);
  const quotas = folders.map((folder) => {
    const read = (name: string): string => readSystemFile(posix.join(folder, name));
    const texts = version === 1 ? ['cpu.cfs_quota_us', 'cpu.cfs_period_us'].map(read) : read('cpu.max').split(' ');
    const [quota, period] = texts.map(Number);
    return quota > 0 && period > 0 ? quota / period : Number.POSITIVE_INFINITY;
  });
  return Math.min(...quotas);
}
