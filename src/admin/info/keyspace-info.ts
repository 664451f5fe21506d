import type { Core } from '../../core/core.ts';
import { humanBytes, type InfoFields } from '../../core/execution/info.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { MemoryRoom } from '../../keys/memory-room.ts';
import { FieldExpiryIndex } from '../../types/hash/field-expiry-index.ts';
import { ratio, reportMemory } from './memory-report.ts';

function describe(db: Database): string {
  const { context, data } = db;
  const ttls = data.expiring
    .sampleTimes()
    .map((timeMs) => timeMs - context.clock.nowMs)
    .filter((ttlMs) => ttlMs > 0);
  const averageMs = Math.round(
    ratio(
      ttls.reduce((total, ttlMs) => total + ttlMs, 0),
      ttls.length,
    ),
  );
  return `keys=${db.size},expires=${data.expiring.size},avg_ttl=${averageMs},subexpiry=${data.index(FieldExpiryIndex).size}`;
}

function size(name: string, sizeBytes: number): InfoFields {
  return { [name]: sizeBytes, [`${name}_human`]: humanBytes(sizeBytes) };
}

function excess(name: string, outerBytes: number, innerBytes: number): InfoFields {
  return { [`${name}_ratio`]: ratio(outerBytes, innerBytes).toFixed(2), [`${name}_bytes`]: outerBytes - innerBytes };
}

function percentage(part: number, whole: number): string {
  return `${(ratio(part, whole) * 100).toFixed(2)}%`;
}

function memoryFields({ config, keyspace }: Core, room: MemoryRoom): InfoFields {
  const report = reportMemory(keyspace);
  const { memory, allocatedBytes, activeBytes, residentBytes, heapBytes, rssBytes } = report;
  const { reclaimer } = keyspace.context;
  return {
    ...size('used_memory', memory.usedBytes),
    ...size('used_memory_rss', rssBytes),
    ...size('used_memory_peak', memory.peakBytes),
    used_memory_peak_time: Math.floor(memory.peakMs / 1000),
    used_memory_peak_perc: percentage(memory.usedBytes, memory.peakBytes),
    used_memory_overhead: report.overheadBytes,
    // The runtime's own memory is no part of `used_memory`.
    used_memory_startup: 0,
    used_memory_dataset: report.datasetBytes,
    used_memory_dataset_perc: percentage(report.datasetBytes, memory.usedBytes),
    allocator_allocated: allocatedBytes,
    allocator_active: activeBytes,
    allocator_resident: residentBytes,
    allocator_muzzy: 0,
    ...size('total_system_memory', report.machineBytes),
    ...size('maxmemory', config.get('maxmemory')),
    maxmemory: config.setting('maxmemory').text,
    maxmemory_policy: config.get('maxmemory-policy'),
    ...size('memory_ceiling', room.ceilingBytes),
    ...size('memory_available', room.bound.bytes),
    heap_used: heapBytes,
    heap_limit: room.heapLimitBytes,
    ...excess('allocator_frag', activeBytes + heapBytes, allocatedBytes + heapBytes),
    ...excess('allocator_rss', residentBytes + heapBytes, activeBytes + heapBytes),
    ...excess('rss_overhead', rssBytes, residentBytes + heapBytes),
    ...excess('mem_fragmentation', rssBytes, memory.usedBytes),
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
  info.add('memory', () => memoryFields(core, room));
  info.add('keyspace', () =>
    Object.fromEntries(keyspace.databases.filter((db) => db.size > 0).map((db) => [`db${db.index}`, describe(db)])),
  );
  info.reset.add(() => {
    keyspace.context.reclaimer.freedCount = 0;
  });
}
