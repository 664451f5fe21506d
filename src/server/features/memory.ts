import { attachKeyspaceInfo } from '../../admin/info/keyspace-info.ts';
import { memoryCommands } from '../../admin/memory.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { Compactor } from '../../core/keyspace/compactor.ts';
import { ceilingFor, systemBytes } from '../../core/memory/ceiling.ts';
import { MemoryLimit } from '../../keys/memory-limit.ts';
import { askForCollection } from '../../system/collector.ts';

const TRIM_MS = 1000;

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

function attachCompaction(core: Core, compactor: Compactor): void {
  const { commands, cron, info, store } = core;
  const job = new BackgroundJob(core, () => compactor.step(), 'active-defrag-cycle');
  cron.eachTick(() => {
    if (compactor.review()) job.start();
  });
  cron.every(TRIM_MS, () => {
    if (store.arena.trim()) askForCollection();
  });
  commands.add(memoryCommands(core.executor, () => compactor.begin(1)));
  info.add('memory', () => ({ active_defrag_running: job.isRunning }));
  info.add('stats', () => ({
    active_defrag_hits: compactor.movedCount,
    total_active_defrag_time: Math.floor(job.workedMs),
  }));
  info.reset.add(() => {
    compactor.movedCount = job.workedMs = 0;
  });
}

export function attachMemory(core: Core): void {
  const { cron, info } = core;
  const ceilingBytes = ceilingFor(systemBytes());
  const compactor = new Compactor(core.keyspace);
  const limit = new MemoryLimit(core, ceilingBytes, compactor);
  cron.eachTick(() => limit.review());
  trackClients(core);
  attachKeyspaceInfo(core, ceilingBytes);
  info.add('stats', () => ({
    total_eviction_exceeded_time: Math.floor(limit.totalExceededMs),
    current_eviction_exceeded_time: Math.floor(limit.exceededMs),
  }));
  info.reset.add(() => limit.resetStats());
  attachCompaction(core, compactor);
}
