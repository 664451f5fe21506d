/** Linux's control groups, with which a container or a service manager limits a process. */
import { posix } from 'node:path';
import { readSystemFile } from './proc.ts';

const USUAL_MOUNT = '/sys/fs/cgroup';
/** Of a line in `mountinfo`: the group that is mounted, where, the version's file system, and its options. */
const MOUNT = /^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/gm;

export interface ControlGroups {
  readonly version: 1 | 2;
  /** That of this process's group, and then of each group above it. A limit on any of them holds. */
  readonly folders: readonly string[];
}

/** `root` stands in for `/` in tests. */
export function findControlGroups(controller: 'cpu' | 'memory', root = '/'): ControlGroups {
  const read = (name: string): string => readSystemFile(posix.join(root, 'proc/self', name));
  const groups = read('cgroup');
  const firstVersionGroup = new RegExp(`^\\d+:(?:\\w+,)*${controller}(?:,\\w+)*:(/.*)$`, 'm').exec(groups)?.[1];
  const version = firstVersionGroup ? 1 : 2;
  const own = firstVersionGroup ?? /^0::(\/.*)$/m.exec(groups)?.[1];
  if (own === undefined) return { version, folders: [] };

  const [, top = '/', mount = version === 1 ? `${USUAL_MOUNT}/${controller}` : USUAL_MOUNT] =
    [...read('mountinfo').matchAll(MOUNT)].findLast(
      ([, , path, system, options]) =>
        path.startsWith(USUAL_MOUNT) &&
        (version === 1 ? options.split(',').includes(controller) : system === 'cgroup2'),
    ) ?? [];
  // A container may have only its own group mounted, while that is named as the host sees it.
  const below = posix.relative(top, own);
  const names = below.startsWith('..') ? [] : below.split('/').filter(Boolean);
  const folders = [...names, ''].map((_, depth) => posix.join(root, mount, ...names.slice(0, depth)));
  return { version, folders: folders.reverse() };
}
