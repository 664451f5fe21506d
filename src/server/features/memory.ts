import { BackgroundJob } from '../../core/background-job.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import { memoryCommands } from '../../core/commands/memory.ts';
import type { Core } from '../../core/core.ts';
import { Compactor } from '../../core/keyspace/compactor.ts';
import { ceilingFor, systemBytes } from '../../core/memory/ceiling.ts';
import { askForCollection } from '../../core/memory/collector.ts';
import { MemoryLimit } from '../../core/memory-limit.ts';
import { attachKeyspaceInfo } from '../../core/stats/keyspace-info.ts';

/** About what the socket and the objects of one connection take. */
const CONNECTION_BYTES = 2048;
const TRIM_MS = 1000;
const LEAST_COMPACTION_SHARE = 0.2;
const MOST_COMPACTION_SHARE = 0.75;
/** How fast compaction's share of the time rises with the waste. */
const SHARE_PER_WASTE = 5;

function trackClients({ clients, keyspace }: Core): void {
  const measure = (replicaFlag: ClientFlag) => (): number => {
    let sizeBytes = 0;
    for (const client of clients.byId.values()) {
      if ((client.flags & ClientFlag.Replica) !== replicaFlag) continue;
      sizeBytes += CONNECTION_BYTES + client.inputBytes + client.outputBytes + (client.transaction?.sizeBytes ?? 0);
    }
    return sizeBytes;
  };
  keyspace.context.memory.track('clients.normal', measure(ClientFlag.None));
  keyspace.context.memory.track('clients.slaves', measure(ClientFlag.Replica));
}

function attachCompaction(core: Core): void {
  const { commands, cron, info, keyspace, store } = core;
  const compactor = new Compactor(keyspace);
  const job = new BackgroundJob(core, () => compactor.step());
  cron.eachTick(() => {
    job.share = Math.min(LEAST_COMPACTION_SHARE + compactor.wasteShare * SHARE_PER_WASTE, MOST_COMPACTION_SHARE);
    if (compactor.consider()) job.start();
  });
  cron.every(TRIM_MS, () => {
    if (store.arena.trim()) askForCollection();
  });
  commands.add(memoryCommands(() => compactor.begin(1)));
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
  const limit = new MemoryLimit(core, ceilingBytes);
  cron.eachTick(() => limit.review());
  trackClients(core);
  attachKeyspaceInfo(core, ceilingBytes);
  info.add('stats', () => ({
    total_eviction_exceeded_time: Math.floor(limit.totalExceededMs),
    current_eviction_exceeded_time: Math.floor(limit.exceededMs),
  }));
  info.reset.add(() => limit.resetStats());
  attachCompaction(core);
}
