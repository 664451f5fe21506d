import { readFileSync } from 'node:fs';

/** A file in which Linux describes a process or a control group. Empty on other systems, or if it cannot be read now. */
export function readSystemFile(path: string): string {
  // There the path would be an ordinary one, at which any user can put a file.
  if (process.platform === 'win32') return '';
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** Linux counts these in hundredths of a second for every program, whatever its own clock does. */
const TICKS_PER_SECOND = 100;
const FIRST_TIME_FIELD = 11;

export interface CpuSeconds {
  readonly user: number;
  readonly system: number;
}

/** Of a process or a thread in `/proc`, and of its children that have ended. Zeros where that is not known. */
export function readCpuSeconds(id: number | 'self' | 'thread-self'): { own: CpuSeconds; children: CpuSeconds } {
  // The name before the fields is in parentheses, and may hold anything.
  const fields = readSystemFile(`/proc/${id}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');
  const at = (index: number): number => Number(fields[FIRST_TIME_FIELD + index] ?? 0) / TICKS_PER_SECOND;
  return { own: { user: at(0), system: at(1) }, children: { user: at(2), system: at(3) } };
}

/** The addresses that a thread of Node takes, as measured. Most are reserved and never used. */
export const THREAD_ADDRESS_BYTES = (Number.parseInt(process.versions.node, 10) > 24 ? 470 : 170) * 1024 ** 2;

/** What `ulimit -v` allows in all, and how much of that is taken. Undefined where there is no such limit. */
export function readAddressSpace(): { limitBytes: number; takenBytes: number } | undefined {
  const limit = /^Max address space +(\d+)/m.exec(readSystemFile('/proc/self/limits'));
  const taken = limit && /^VmSize:\s+(\d+)/m.exec(readSystemFile('/proc/self/status'));
  return taken ? { limitBytes: Number(limit[1]), takenBytes: Number(taken[1]) * 1024 } : undefined;
}

/**
 * The memory of a process that the system cannot take back, which leaves out the pages of Node's own file. Undefined if
 * it cannot be read now.
 */
export function readPrivateBytes(pid: number): number | undefined {
  if (process.platform !== 'linux') return pid === process.pid ? process.memoryUsage.rss() : undefined;
  const kilobytes = /^RssAnon:\s+(\d+)/m.exec(readSystemFile(`/proc/${pid}/status`))?.[1];
  return kilobytes === undefined ? undefined : Number(kilobytes) * 1024;
}
