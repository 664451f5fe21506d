/** Node opens a file to measure the process's memory, and throws if it has no descriptor. The last reading then stands. */
import { getHeapStatistics } from 'node:v8';

let latest: NodeJS.MemoryUsage = { rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 };

export function memoryUsage(): NodeJS.MemoryUsage {
  try {
    latest = process.memoryUsage();
  } catch {
    latest = { ...latest, heapUsed: getHeapStatistics().used_heap_size };
  }
  return latest;
}
