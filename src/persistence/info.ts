import type { InfoFields } from '../core/execution/info.ts';
import { twoDecimals } from '../core/execution/info-numbers.ts';
import { AofState } from './aof/aof.ts';
import type { Storage } from './storage.ts';

function snapshotFields({ snapshots, loading }: Storage): InfoFields {
  const { sentCount = 0, keyCount = 0 } = snapshots.current?.walk ?? {};
  return {
    loading: loading.isOn && !loading.isAside,
    async_loading: loading.isAside,
    // No page is ever copied on write.
    current_cow_peak: 0,
    current_cow_size: 0,
    current_cow_size_age: 0,
    current_fork_perc: twoDecimals((100 * sentCount) / (keyCount || 1)),
    current_save_keys_processed: sentCount,
    current_save_keys_total: keyCount,
    current_save_buffer_bytes: snapshots.bufferedBytes,
  };
}

function dumpFields({ dumps, snapshots, loading }: Storage): InfoFields {
  const { record } = dumps;
  return {
    rdb_changes_since_last_save: dumps.unsavedChangeCount,
    rdb_bgsave_in_progress: snapshots.isWriting('rdb') || (dumps.isSaving && !snapshots.isBusy),
    rdb_last_save_time: Math.floor(dumps.lastSaveMs / 1000),
    rdb_last_bgsave_status: record.status,
    rdb_last_bgsave_time_sec: record.lastSeconds,
    rdb_current_bgsave_time_sec: record.currentSeconds,
    rdb_saves: record.count,
    rdb_saves_consecutive_failures: record.failureCount,
    rdb_last_cow_size: 0,
    rdb_last_load_keys_expired: loading.expiredKeyCount,
    rdb_last_load_keys_loaded: loading.loadedKeyCount,
  };
}

function aofFields({ aof, snapshots }: Storage): InfoFields {
  const { record, appender } = aof;
  const isScheduled = (aof.isRewriting || aof.state === AofState.Building) && !snapshots.isWriting('aof');
  const always = {
    aof_enabled: aof.isEnabled,
    aof_rewrite_in_progress: snapshots.isWriting('aof'),
    aof_rewrite_scheduled: isScheduled,
    aof_last_rewrite_time_sec: record.lastSeconds,
    aof_current_rewrite_time_sec: record.currentSeconds,
    aof_last_bgrewrite_status: record.status,
    aof_rewrites: record.count,
    aof_rewrites_consecutive_failures: record.failureCount,
    aof_last_write_status: aof.failure ? 'err' : 'ok',
    aof_last_cow_size: 0,
    module_fork_in_progress: 0,
    module_fork_last_cow_size: 0,
  };
  if (!aof.isEnabled) return always;
  return {
    ...always,
    aof_current_size: aof.sizeBytes,
    aof_base_size: aof.baseSizeBytes,
    aof_pending_rewrite: isScheduled,
    aof_buffer_length: appender?.backlog.length ?? 0,
    aof_pending_bio_fsync: appender?.isSyncing ?? false,
    aof_delayed_fsync: appender?.slowSyncCount ?? 0,
  };
}

/** The parts of INFO's persistence section. */
export const PERSISTENCE_FIELDS = [snapshotFields, dumpFields, aofFields, ({ loading }: Storage) => loading.progress()];
