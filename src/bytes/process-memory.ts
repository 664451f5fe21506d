/** What the process and this thread's heap take, in the same terms on Node, Bun and Deno. */
import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';

/** Bun's engine. It walks the whole heap to imitate V8's statistics, and counts buffers as part of the heap. */
const IS_JAVASCRIPT_CORE = 'webkit' in process.versions;

let latest: NodeJS.MemoryUsage = { rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 };

/** Node opens a file to measure the process's memory, and throws if it has no descriptor. The last reading then stands. */
export function memoryUsage(): NodeJS.MemoryUsage {
  try {
    latest = process.memoryUsage();
  } catch {
    latest = { ...latest, heapUsed: getHeapStatistics().used_heap_size };
  }
  return latest;
}

export interface HeapUse {
  readonly usedBytes: number;
  /** Buffers, and strings that the engine keeps outside the heap. */
  readonly externalBytes: number;
  /** Where the engine ends the thread. */
  readonly limitBytes: number;
}

export function heapUse(): HeapUse {
  if (IS_JAVASCRIPT_CORE) {
    const { heapUsed, external } = memoryUsage();
    return { usedBytes: Math.max(heapUsed - external, 0), externalBytes: external, limitBytes: totalmem() };
  }
  const heap = getHeapStatistics();
  return { usedBytes: heap.used_heap_size, externalBytes: heap.external_memory, limitBytes: heap.heap_size_limit };
}

/** What objects and strings take, wherever the engine keeps them. Buffers are left out. */
export function objectBytes(): number {
  const { heapUsed, external, arrayBuffers } = memoryUsage();
  // Deno does not tell buffers from the rest, and has its strings on the heap.
  const outsideBytes = arrayBuffers === 0 && !IS_JAVASCRIPT_CORE ? 0 : Math.max(external - arrayBuffers, 0);
  return heapUsed - (IS_JAVASCRIPT_CORE ? external : 0) + outsideBytes;
}
