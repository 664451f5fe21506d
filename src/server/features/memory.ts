import { attachKeyspaceInfo } from '../../admin/info/keyspace-info.ts';
import { memoryCommands } from '../../admin/memory.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { Compactor } from '../../core/keyspace/compactor.ts';
import { MemoryLimit } from '../../keys/memory-limit.ts';
import { MemoryRoom } from '../../keys/memory-room.ts';
import { askForCollection } from '../../system/collector.ts';
import { attachBufferSweeping, sampler } from './buffer-sweeping.ts';

const SAMPLE_MS = 100;
const TIGHT_SAMPLE_MS = 10;
const TRIM_MS = 1000;
const BOUND_REFRESH_MS = 5000;
/** What compaction may take of the time of a server that has requests. */
const USUAL_SHARE = 0.25;
const SHARE_UNDER_LOAD = 0.03;
/** Spent in commands during one tick. */
const LOADED_MICROSECONDS = 2000;

/** Output of the running batch is left out: eviction makes invalidations, and must not feed on them. */
function trackClients({ clients, keyspace }: Core): void {
  const measure = (replicaFlag: ClientFlag) => (): number => {
    let sizeBytes = 0;
    for (const client of clients.byId.values()) {
      if ((client.flags & ClientFlag.Replica) === replicaFlag)
        sizeBytes += client.memoryBytes - client.nameBytes - client.unpublishedBytes;
    }
    return sizeBytes;
  };
  keyspace.context.memory.track('clients.normal', clients.survey(measure(ClientFlag.None)));
  keyspace.context.memory.track('clients.slaves', clients.survey(measure(ClientFlag.Replica)));
}

function attachCompaction(core: Core, compactor: Compactor, room: MemoryRoom, sample: () => void): void {
  const { cron, info, store } = core;
  const job = new BackgroundJob(core, () => compactor.step(), 'active-defrag-cycle');
  let startedMs = 0;
  let seenMicroseconds = 0;
  cron.eachTick(() => {
    if (!job.isRunning) startedMs = core.clock.elapsedMs;
    if (compactor.review()) job.start();
    const { totalMicroseconds } = core.executor.timer;
    const isLoaded = totalMicroseconds - seenMicroseconds > LOADED_MICROSECONDS;
    seenMicroseconds = totalMicroseconds;
    job.share = isLoaded && !compactor.isPressing && !room.isTight ? SHARE_UNDER_LOAD : USUAL_SHARE;
  });
  cron.every(TRIM_MS, () => {
    if (!store.arena.trim()) return;
    askForCollection();
    sample();
  });
  info.add('memory', () => ({ active_defrag_running: job.isRunning }));
  info.add('stats', () => ({
    active_defrag_hits: compactor.movedCount,
    active_defrag_misses: compactor.keptCount,
    active_defrag_key_hits: compactor.movedKeyCount,
    active_defrag_key_misses: compactor.keptKeyCount,
    total_active_defrag_time: Math.floor(job.workedMs),
    current_active_defrag_time: job.isRunning ? Math.floor(core.clock.elapsedMs - startedMs) : 0,
  }));
  info.reset.add(() => {
    compactor.movedCount = compactor.keptCount = compactor.movedKeyCount = compactor.keptKeyCount = job.workedMs = 0;
  });
}

export function attachMemory(core: Core): MemoryRoom {
  const { clock, commands, cron, info, loop } = core;
  const room = new MemoryRoom(core.keyspace.context);
  const compactor = new Compactor(core.keyspace);
  const limit = new MemoryLimit(core, room, compactor);
  const sampleRoom = sampler(core, room);
  const sample = (): void => {
    sampleRoom();
    limit.placeGate();
  };
  cron.eachTick(() => limit.review());
  cron.every(BOUND_REFRESH_MS, () => room.bound.refresh());
  // Under load a timer can be far apart, and memory grows fastest then.
  let nextSampleMs = 0;
  loop.beforePublish.add(() => {
    if (!room.isTight || clock.elapsedMs < nextSampleMs) return;
    nextSampleMs = clock.elapsedMs + TIGHT_SAMPLE_MS;
    sample();
  });
  cron.every(SAMPLE_MS, () => {
    sample();
    limit.report();
  });
  trackClients(core);
  commands.add(
    memoryCommands(
      core.executor,
      () => compactor.begin(1),
      () => limit.findings,
    ),
  );
  attachKeyspaceInfo(core, room);
  info.add('stats', () => ({
    total_eviction_exceeded_time: Math.floor(limit.totalExceededMs),
    current_eviction_exceeded_time: Math.floor(limit.exceededMs),
  }));
  info.reset.add(() => limit.resetStats());
  attachCompaction(core, compactor, room, sample);
  attachBufferSweeping(core, room);
  return room;
}
