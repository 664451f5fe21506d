import { attachKeySizes } from '../../admin/info/key-sizes.ts';
import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { twoDecimals } from '../../core/execution/info-numbers.ts';
import { ActiveExpiry } from '../../core/keyspace/active-expiry.ts';
import type { Database } from '../../core/keyspace/database.ts';
import { DELETION_CAUSES } from '../../core/keyspace/deletion.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { databaseCommands } from '../../keys/databases.ts';
import { expiryCommands } from '../../keys/expiry.ts';
import { keyMoveCommands } from '../../keys/key-moves.ts';
import { keyCommands } from '../../keys/keys.ts';
import type { MemoryRoom } from '../../keys/memory-room.ts';
import { debugObject, objectCommands } from '../../keys/object.ts';
import { sortCommands } from '../../keys/sort.ts';
import { attachMemory } from './memory.ts';

const LEAST_EXPIRY_SHARE = 0.25;
const SHARE_PER_EFFORT = 0.02;

function attachActiveExpiry(core: Core): void {
  const { config, cron, debug, info, keyspace } = core;
  const expiry = new ActiveExpiry(keyspace);
  const job = new BackgroundJob(core, () => expiry.step(), 'expire-cycle');
  cron.eachTick(job.start);
  core.clock.jumped.add(() => {
    while (expiry.step());
  });
  config.follow(['active-expire-effort'], () => {
    job.share = LEAST_EXPIRY_SHARE + (config.get('active-expire-effort') - 1) * SHARE_PER_EFFORT;
  });
  debug.add({
    name: 'set-active-expire',
    arity: 3,
    syntax: '<0 | 1>',
    summary: 'With 0, keys and fields expire only when a command looks at them.',
    run({ args, reply }) {
      keyspace.context.isActiveExpiryEnabled = args.integer(2) !== 0;
      reply.ok();
    },
  });
  info.add('stats', () => ({
    expired_keys_active: expiry.expiredCount,
    expired_stale_perc: twoDecimals(expiry.staleShare * 100),
    expired_time_cap_reached_count: job.cutShortCount,
    expire_cycle_cpu_milliseconds: Math.floor(job.workedMs),
  }));
  info.reset.add(() => {
    expiry.expiredCount = job.cutShortCount = job.workedMs = 0;
  });
}

function attachAwakeKeys({ config, cron, keyspace }: Core): void {
  const { awakeKeys, settler } = keyspace.context;
  config.follow(['maxmemory'], () => awakeKeys.fitInto(config.get('maxmemory')));
  cron.eachTick(() => awakeKeys.release((dataset, key, record) => settler.note(dataset, key, record)));
}

export function attachKeyspace(core: Core): MemoryRoom {
  const { commands, config, debug, keyspace } = core;
  commands.add(keyCommands, keyMoveCommands(core), expiryCommands, databaseCommands(core), objectCommands);
  commands.add(sortCommands(core.sortPatterns));
  debug.add(debugObject());
  const noteChange = (_db: Database, record: KeyRecord): void => keyspace.context.access.start(record);
  config.follow(['maxmemory-policy', 'lfu-log-factor', 'lfu-decay-time'], () => {
    const { access } = keyspace.context;
    access.countsFrequency = config.get('maxmemory-policy').endsWith('lfu');
    access.countsChanges = config.get('maxmemory-policy').endsWith('lrm');
    keyspace.context.hooks.beforeChange.toggle(noteChange, access.countsChanges);
    access.logFactor = config.get('lfu-log-factor');
    access.decayMinutes = config.get('lfu-decay-time');
  });
  for (const cause of DELETION_CAUSES) {
    const name = `lazyfree-lazy-${cause}` as const;
    config.follow([name], () => {
      keyspace.deletionCommands[cause] = config.get(name) ? 'UNLINK' : 'DEL';
    });
  }
  attachActiveExpiry(core);
  attachAwakeKeys(core);
  attachKeySizes(core);
  return attachMemory(core);
}
