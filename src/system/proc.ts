import { readFileSync } from 'node:fs';

/** A file in which Linux describes a process or a control group. Empty on other systems, or if it cannot be read now. */
export function readSystemFile(path: string): string {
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

/** What `ulimit -v` allows in all, and how much of that is taken. Undefined where there is no such limit. */
export function readAddressSpace(): { limitBytes: number; takenBytes: number } | undefined {
  const limit = /^Max address space +(\d+)/m.exec(readSystemFile('/proc/self/limits'));
  const taken = limit && /^VmSize:\s+(\d+)/m.exec(readSystemFile('/proc/self/status'));
  return taken ? { limitBytes: Number(limit[1]), takenBytes: Number(taken[1]) * 1024 } : undefined;
}
