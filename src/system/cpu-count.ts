import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { readSystemFile } from './proc.ts';

/** The CPUs that this process may keep busy. Node 20 counts those that it may run on, but ignores a container's quota. */
export function usableCpuCount(): number {
  return Math.max(Math.min(availableParallelism(), Math.floor(cpuQuota())), 1);
}

/**
 * The lowest quota of the process's control group and those above it, in CPUs. In a container, the group may be named
 * as the host sees it while only its own folder is mounted, as the root. Going upwards finds that too.
 */
export function cpuQuota(root = '/'): number {
  const read = (...path: string[]): string => readSystemFile(posix.join(root, ...path));
  const groups = read('proc/self/cgroup');
  const firstVersionGroup = /^\d+:(?:\w+,)*cpu(?:,\w+)*:(\/.*)$/m.exec(groups)?.[1];
  const describeQuota = (group: string): string[] =>
    firstVersionGroup
      ? ['cpu.cfs_quota_us', 'cpu.cfs_period_us'].map((name) => read('sys/fs/cgroup/cpu', group, name))
      : read('sys/fs/cgroup', group, 'cpu.max').split(' ');

  let lowest = Number.POSITIVE_INFINITY;
  let group = firstVersionGroup ?? /^0::(\/.*)$/m.exec(groups)?.[1];
  for (; group !== undefined; group = group === '/' ? undefined : posix.dirname(group)) {
    const [quota, period] = describeQuota(group).map(Number);
    if (quota > 0 && period > 0) lowest = Math.min(lowest, quota / period);
  }
  return lowest;
}
