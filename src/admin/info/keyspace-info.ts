import { totalmem } from 'node:os';
import { lazily } from '../../core/common/lazily.ts';
import type { Core } from '../../core/core.ts';
import type { InfoFields } from '../../core/execution/info.ts';
import { humanBytes, percentage, twoDecimals } from '../../core/execution/info-numbers.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { MemoryRoom } from '../../keys/memory-room.ts';
import { FieldExpiryIndex } from '../../types/hash/field-expiry-index.ts';
import type { ProcessMemory } from './memory-report.ts';
import { ratio, readProcessMemory, reportMemory } from './memory-report.ts';
import { recent } from './recent.ts';

const machineBytes = lazily(totalmem);

function describe(db: Database): string {
  const { context, data } = db;
  const { nowMs } = context.clock;
  let totalMs = 0;
  let count = 0;
  for (const timeMs of data.expiring.sampleTimes()) {
    if (timeMs <= nowMs) continue;
    totalMs += timeMs - nowMs;
    count++;
  }
  const averageMs = Math.round(ratio(totalMs, count));
  return `keys=${db.size},expires=${data.expiring.size},avg_ttl=${averageMs},subexpiry=${data.index(FieldExpiryIndex).size}`;
}

function memoryFields({ config, keyspace }: Core, room: MemoryRoom, process: ProcessMemory): InfoFields {
  const report = reportMemory(keyspace, process);
  const { memory, allocatedBytes, activeBytes, residentBytes, heapBytes, rssBytes } = report;
  const { reclaimer } = keyspace.context;
  return {
    used_memory: memory.usedBytes,
    used_memory_human: humanBytes(memory.usedBytes),
    used_memory_rss: rssBytes,
    used_memory_rss_human: humanBytes(rssBytes),
    used_memory_peak: memory.peakBytes,
    used_memory_peak_human: humanBytes(memory.peakBytes),
    used_memory_peak_time: Math.floor(memory.peakMs / 1000),
    used_memory_peak_perc: percentage(ratio(memory.usedBytes, memory.peakBytes)),
    used_memory_overhead: report.overheadBytes,
    // The runtime's own memory is no part of `used_memory`.
    used_memory_startup: 0,
    used_memory_dataset: report.datasetBytes,
    used_memory_dataset_perc: percentage(ratio(report.datasetBytes, memory.usedBytes)),
    allocator_allocated: allocatedBytes,
    allocator_active: activeBytes,
    allocator_resident: residentBytes,
    allocator_muzzy: 0,
    total_system_memory: machineBytes(),
    total_system_memory_human: humanBytes(machineBytes()),
    maxmemory: config.setting('maxmemory').text,
    maxmemory_human: humanBytes(config.get('maxmemory')),
    maxmemory_policy: config.get('maxmemory-policy'),
    memory_ceiling: room.ceilingBytes,
    memory_ceiling_human: humanBytes(room.ceilingBytes),
    memory_available: room.bound.bytes,
    memory_available_human: humanBytes(room.bound.bytes),
    heap_used: heapBytes,
    heap_limit: room.heapLimitBytes,
    allocator_frag_ratio: twoDecimals(ratio(activeBytes + heapBytes, allocatedBytes + heapBytes)),
    allocator_frag_bytes: activeBytes - allocatedBytes,
    allocator_rss_ratio: twoDecimals(ratio(residentBytes + heapBytes, activeBytes + heapBytes)),
    allocator_rss_bytes: residentBytes - activeBytes,
    rss_overhead_ratio: twoDecimals(ratio(rssBytes, residentBytes + heapBytes)),
    rss_overhead_bytes: rssBytes - (residentBytes + heapBytes),
    mem_fragmentation_ratio: twoDecimals(ratio(rssBytes, memory.usedBytes)),
    mem_fragmentation_bytes: rssBytes - memory.usedBytes,
    mem_not_counted_for_evict: memory.exemptBytes,
    mem_replication_backlog: memory.bytesOf('replication.backlog'),
    mem_total_replication_buffers: memory.bytesOf('replication.backlog') + memory.bytesOf('clients.slaves'),
    mem_clients_slaves: memory.bytesOf('clients.slaves'),
    mem_clients_normal: memory.bytesOf('clients.normal'),
    mem_cluster_links: memory.bytesOf('cluster.links'),
    mem_aof_buffer: memory.bytesOf('aof.buffer'),
    // A table grows by splitting one segment at a time, so it never has two copies.
    mem_overhead_db_hashtable_rehashing: 0,
    mem_allocator: 'arena',
    lazyfree_pending_objects: reclaimer.pendingCount,
    lazyfreed_objects: reclaimer.freedCount,
  };
}

export function attachKeyspaceInfo(core: Core, room: MemoryRoom): void {
  const { info, keyspace } = core;
  const process = recent(core.clock, readProcessMemory);
  info.add('memory', () => memoryFields(core, room, process()));
  info.add('keyspace', () => {
    const fields: InfoFields = {};
    for (const db of keyspace.databases) if (db.size > 0) fields[`db${db.index}`] = describe(db);
    return fields;
  });
  info.reset.add(() => {
    keyspace.context.reclaimer.freedCount = 0;
  });
}
