import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MemoryBound } from '../../src/system/memory-bound.ts';
import { filesForTest } from '../config/support.ts';

const NO_LIMIT = '9223372036854771712\n';
const V1 = 'sys/fs/cgroup/memory';

test.each([
  [
    "a parent slice's limit",
    {
      'proc/self/cgroup': '0::/a.slice/b.service\n',
      'sys/fs/cgroup/a.slice/memory.max': '1000\n',
      'sys/fs/cgroup/a.slice/b.service/memory.max': 'max\n',
    },
  ],
  [
    'memory.high',
    { 'proc/self/cgroup': '0::/\n', 'sys/fs/cgroup/memory.max': '2000\n', 'sys/fs/cgroup/memory.high': '1000\n' },
  ],
  [
    "version 1's hard limit, not its soft one",
    {
      'proc/self/cgroup': '4:memory:/a\n0::/\n',
      [`${V1}/a/memory.limit_in_bytes`]: '1000\n',
      [`${V1}/a/memory.soft_limit_in_bytes`]: '500\n',
    },
  ],
  [
    'the limit of a group that the container cannot see',
    {
      'proc/self/cgroup': '4:memory:/pods/a\n',
      [`${V1}/memory.limit_in_bytes`]: NO_LIMIT,
      [`${V1}/memory.stat`]: 'rss 5\nhierarchical_memory_limit 1000\n',
    },
  ],
  [
    "that of a group below the container's own",
    {
      'proc/self/cgroup': '4:memory:/docker/a/inner\n',
      'proc/self/mountinfo': `40 36 0:36 /docker/a /${V1} ro,relatime master:1 - cgroup cgroup rw,memory\n`,
      [`${V1}/inner/memory.limit_in_bytes`]: '1000\n',
    },
  ],
])('the bound is %s', (_, files) => {
  expect(new MemoryBound(filesForTest(files).dir)).toMatchObject({ bytes: 1000, isContainer: true });
});

test('the bound follows a container that is resized, but not a limit that cannot be read', () => {
  const { dir } = filesForTest({ 'proc/self/cgroup': '0::/\n', 'sys/fs/cgroup/memory.max': 'max\n' });
  const bound = new MemoryBound(dir);
  expect(bound.isContainer).toBe(false);
  for (const text of ['1000\n', '']) {
    writeFileSync(join(dir, 'sys/fs/cgroup/memory.max'), text);
    bound.refresh();
    expect(bound.bytes).toBe(1000);
  }
});
