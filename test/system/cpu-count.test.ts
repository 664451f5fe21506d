import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cpuQuota } from '../../src/system/cpu-count.ts';
import { scratchFolder } from '../support/process.ts';

const V1 = '4:memory:/other\n3:cpuset:/other\n2:cpu,cpuacct:/docker/a1\n0::/\n';

test.each([
  ['no control groups', undefined, {}, Number.POSITIVE_INFINITY],
  ['no quota', '0::/\n', { 'cpu.max': 'max 100000\n' }, Number.POSITIVE_INFINITY],
  ['a container', '0::/\n', { 'cpu.max': '150000 100000\n' }, 1.5],
  ['a stricter parent', '0::/a/b\n', { 'a/b/cpu.max': '800000 100000\n', 'a/cpu.max': '100000 50000\n' }, 2],
  ['a version 1 container', V1, { 'cpu/cpu.cfs_quota_us': '300000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 3],
  [
    'version 1 without a quota',
    V1,
    { 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' },
    Number.POSITIVE_INFINITY,
  ],
])('the CPU quota with %s', (_, groups, files, quota) => {
  const root = scratchFolder();
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  if (groups) write('proc/self/cgroup', groups);
  for (const [path, text] of Object.entries(files)) write(`sys/fs/cgroup/${path}`, text);
  expect(cpuQuota(root)).toBe(quota);
});
