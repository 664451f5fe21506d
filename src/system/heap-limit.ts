/**
 * `--max-old-space-size` is often inherited through NODE_OPTIONS. It overrules each thread's own limits, and V8 ends a
 * thread that reaches it, with the data unsaved. So the server keeps to it by refusing writes, as with `maxmemory`.
 */

import { setFlagsFromString } from 'node:v8';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { heapUse } from '../bytes/process-memory.ts';

const KEY = 'redthread.heapLimitBytes';
const FLAG = /--max[-_](?:old[-_]space|heap)[-_]size(?:=(\d+))?/g;

/** Takes such a limit over from V8, for the threads that start afterwards. Flags hold for the whole process. */
export function takeOverHeapLimit(): void {
  const given = [...[process.env.NODE_OPTIONS, ...process.execArgv].join(' ').matchAll(FLAG)].at(-1);
  if (!given) return;
  setEnvironmentData(KEY, Number(given[1]) * 1024 ** 2 || heapUse().limitBytes);
  for (const flag of ['--max-old-space-size=0', '--max-heap-size=0']) setFlagsFromString(flag);
}

/** What this thread's heap is to stay under. */
export function heapLimitBytes(): number {
  return (getEnvironmentData(KEY) as number | undefined) ?? heapUse().limitBytes;
}
