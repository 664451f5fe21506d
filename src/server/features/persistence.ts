import { totalmem } from 'node:os';
import { childrenCpuFields } from '../../admin/info/cpu-info.ts';
import { recent } from '../../admin/info/recent.ts';
import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';
import { LifecycleError, type ShutdownRequest, StartPhase } from '../../core/execution/lifecycle.ts';
import { AofState } from '../../persistence/aof/aof.ts';
import { hasAofByDefault } from '../../persistence/aof/default.ts';
import { persistenceCommands, persistenceDebugging } from '../../persistence/commands.ts';
import { type Disk, reasonOf } from '../../persistence/disk.ts';
import { PERSISTENCE_FIELDS } from '../../persistence/info.ts';
import { LOADING } from '../../persistence/loading.ts';
import { loadFromMaster, type Persistence } from '../../persistence/persistence.ts';
import { realDisk } from '../../persistence/real-disk.ts';
import { handleRefusedWrite } from '../../persistence/refused-writes.ts';
import { type WriterLink, WriterProcess } from '../../persistence/snapshot/writer-link.ts';
import { loadAtStart } from '../../persistence/start.ts';
import { createStorage, type Storage } from '../../persistence/storage.ts';
import type { Runner } from '../../scripting/runner.ts';
import { attachOomScore } from './oom-score.ts';
import type { Scripting } from './scripting.ts';

const LOCK_REVIEW_MS = 1000;
const MAX_RESERVED_SHARE = 1 / 16;

/**
 * Linux refuses to fork a process that has one mapping larger than the machine's memory, and the mappings of large blocks
 * merge, unused pages and all. So the writer is started before those come to much.
 */
function startWriterInTime({ store: { arena }, writer }: Storage): void {
  const mostBytes = totalmem() * MAX_RESERVED_SHARE;
  const review = (): void => {
    if (arena.reservedBytes <= mostBytes) return;
    arena.grew.remove(review);
    writer.start();
  };
  arena.grew.add(review);
}

function attachStart(storage: Storage): void {
  const { lifecycle, config, loading, aof, dumps, writer, cron, info } = storage;
  lifecycle.starting.add(() => {
    if (hasAofByDefault(config)) config.setting('appendonly').value = true;
    loading.begin();
  });
  lifecycle.during(StartPhase.Load, async () => {
    if (aof.isEnabled || dumps.hasRules) writer.start();
    await loadAtStart(storage);
    // Replaying the AOF is no traffic.
    if (loading.loadedBytes > 0 && aof.isEnabled) info.reset.emit();
    loading.end();
    cron.every(LOCK_REVIEW_MS, () => dumps.updateLock());
  });
  cron.eachTick(() => {
    aof.tick();
    dumps.applyRules();
  });
}

function makeDataSafe({ aof, dumps, loading, log }: Storage, runner: Runner, request: ShutdownRequest): void {
  const refuse = (reason: string): void => {
    if (!request.force) throw new LifecycleError(`${reason}, can't exit.`);
    log.warning(`${reason}. Exiting anyway.`);
  };
  // A script that never ends keeps the first rewrite from finishing, and NOSAVE is the one way out of it.
  if (aof.state === AofState.Building && !(runner.script && request.save === false)) refuse('Writing initial AOF');
  const error = aof.appender?.flushAndSync() ?? aof.appender?.syncError;
  if (error) log.warning(`The AOF could not be completed: ${reasonOf(error)}`);
  if (!(request.save ?? dumps.hasRules) || (loading.isOn && !loading.isAside)) return;
  if (runner.scriptClient.hasWritten && runner.script) {
    // The AOF has everything up to the script, and a dump would have half of it.
    if (aof.state !== AofState.On || error) refuse('A script is in the middle of its writes');
    return;
  }
  log.notice('Saving the final RDB snapshot before exiting.');
  if (!dumps.saveNow()) refuse('Error trying to save the DB');
}

function attachStop(storage: Storage, runner: Runner): void {
  const { lifecycle, aof, dumps, snapshots, writer } = storage;
  lifecycle.beforeStop.add((request) => makeDataSafe(storage, runner, request));
  lifecycle.stopping.add(() => {
    snapshots.suspend(true);
    dumps.abort();
    aof.abortRewrite();
    snapshots.interrupt('The server is stopping');
    writer.stop();
    dumps.lock?.release();
    aof.folder?.lock.release();
  });
}

/** As in Redis, FLUSHALL ends a background save and, if there are `save` rules, empties the dump. */
function followFlushes({ keyspace, executor, loading, dumps }: Storage): void {
  const save = (): void => {
    executor.afterUnit.remove(save);
    if (!loading.isOn) dumps.saveNow();
  };
  keyspace.context.hooks.flushed.add((only) => {
    if (only || loading.isOn) return;
    dumps.abort();
    if (dumps.hasRules) executor.afterUnit.add(save);
  });
}

function followConfig({ config, aof, dumps, loading, onHealthChange }: Storage): void {
  config.onChange(['save', 'stop-writes-on-bgsave-error', 'appendfsync'], onHealthChange);
  config.onChange(['save', 'dir', 'dbfilename'], () => dumps.updateLock());
  config.onChange(['aof-disable-auto-gc'], () => aof.clearHistory());
  for (const name of ['appendonly', 'dir', 'repl-diskless-load'] as const) {
    config.setting(name).guard = () => {
      if (loading.isOn) throw LOADING;
    };
  }
  config.onChange(['appendonly'], () => {
    if (!aof.isEnabled) aof.switchOff();
    else if (aof.switchOn()) throw new ConfigError('Unable to turn on AOF. Check server logs.');
  });
}

function attachInfo(storage: Storage): void {
  const { info, snapshots, writer, dumps, aof } = storage;
  for (const fields of PERSISTENCE_FIELDS) info.add('persistence', () => fields(storage));
  info.add(
    'cpu',
    recent(storage.keyspace.context.clock, () => childrenCpuFields(writer.pid)),
  );
  info.add('stats', () => ({
    latest_fork_usec: Math.round(writer.latestStartMs * 1000),
    total_forks: snapshots.cutCount,
  }));
  const { memory } = storage.keyspace.context;
  memory.track('aof.buffer', () => aof.appender?.backlog.length ?? 0);
  memory.track('snapshot.buffer', () => snapshots.bufferedBytes);
  info.reset.add(() => {
    snapshots.cutCount = dumps.record.count = aof.record.count = 0;
  });
}

/** Tests give a disk and a writer of their own. */
export function attachPersistence(
  core: Core,
  { functions, runner }: Scripting,
  disk: Disk = realDisk,
  writer: WriterLink = new WriterProcess(),
): Persistence {
  const storage = createStorage(core, { disk, writer, functions });
  core.commands.add(persistenceCommands(storage));
  core.debug.add(...persistenceDebugging(storage));
  core.executor.starved.add(handleRefusedWrite);
  attachStart(storage);
  startWriterInTime(storage);
  attachStop(storage, runner);
  followFlushes(storage);
  followConfig(storage);
  attachInfo(storage);
  attachOomScore(core, () => writer.pid);
  const { aof, dumps, loading, snapshots } = storage;
  return {
    aof,
    disk,
    dumps,
    functions,
    loading,
    snapshots,
    writer,
    loadFromMaster: loadFromMaster.bind(undefined, storage),
  };
}
