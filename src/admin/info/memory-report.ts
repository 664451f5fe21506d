import { heapUse, memoryUsage } from '../../bytes/process-memory.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';

export type MemoryReport = ReturnType<typeof reportMemory>;

export function ratio(part: number, whole: number): number {
  return whole === 0 ? 0 : part / whole;
}

export type ProcessMemory = ReturnType<typeof readProcessMemory>;

export function readProcessMemory() {
  return { heapBytes: heapUse().usedBytes, rssBytes: memoryUsage().rss };
}

/** The figures of this moment, which INFO and MEMORY present each in their own way. */
export function reportMemory({ context, databases }: Keyspace, process = readProcessMemory()) {
  const { memory, clock, store } = context;
  const { arena } = store;
  memory.measure(clock.nowMs);
  const tables = databases
    .filter(({ size }) => size > 0)
    .map(({ index, size, data }) => ({
      index,
      size,
      keysBytes: data.indexes.reduce((total, index) => total + index.sizeBytes, data.keys.sizeBytes),
      expiryBytes: data.expiring.sizeBytes,
    }));
  const datasetBytes = tables.reduce((left, table) => left - table.keysBytes - table.expiryBytes, arena.usedBytes);
  return {
    memory,
    tables,
    keyCount: tables.reduce((total, { size }) => total + size, 0),
    datasetBytes,
    overheadBytes: memory.usedBytes - datasetBytes,
    allocatedBytes: arena.usedBytes,
    activeBytes: arena.activeBytes,
    residentBytes: arena.residentBytes,
    // Redis's allocator holds its runtime too. Without the like, one slab of an empty server would be all waste.
    heapBytes: process.heapBytes,
    rssBytes: process.rssBytes,
  };
}
