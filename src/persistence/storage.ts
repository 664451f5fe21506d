import { Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import { Stage } from '../core/execution/gates.ts';
import type { FunctionRegistry } from '../scripting/function-registry.ts';
import { Aof } from './aof/aof.ts';
import { type Disk, reasonOf } from './disk.ts';
import { Dumps } from './dumps.ts';
import { Loading } from './loading.ts';
import { Snapshots } from './snapshot/snapshots.ts';
import type { WriterLink } from './snapshot/writer-link.ts';

const SAVING_FAILS = new CommandError(
  "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. Commands that may " +
    'modify the data set are disabled, because this instance is configured to report errors during writes if RDB ' +
    'snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB error.',
);

export interface StorageEnvironment {
  readonly disk: Disk;
  readonly writer: WriterLink;
  readonly functions: FunctionRegistry;
}

/** The parts of persistence, beside those of the core. Each takes the few that it needs. */
export type Storage = ReturnType<typeof createStorage>;

export function createStorage(core: Core, environment: StorageEnvironment) {
  /** Refuses writes while they cannot be stored. PING fails too, so that monitors notice. */
  function onHealthChange(): void {
    const { failure } = aof;
    snapshots.writeHold.set('first base', aof.isBaseAwaited && !failure);
    const isSavingFailing = dumps.record.failureCount > 0 && dumps.hasRules;
    const refusal = failure
      ? new CommandError(`MISCONF Errors writing to the AOF file: ${reasonOf(failure)}`)
      : isSavingFailing && core.config.get('stop-writes-on-bgsave-error') && SAVING_FAILS;
    core.executor.gates.set(
      Stage.Disk,
      refusal
        ? (client, command, args) =>
            client.flagsOf(command, args) & Flag.Write || command.name === 'ping' ? refusal : undefined
        : undefined,
    );
  }

  const parts = { ...core, ...environment, onHealthChange };
  const snapshots = new Snapshots(parts);
  const loading = new Loading({ ...parts, snapshots });
  const dumps: Dumps = new Dumps({ ...parts, snapshots, loading });
  const aof: Aof = new Aof({ ...parts, snapshots, dumps });
  dumps.witness = aof;
  return { ...parts, snapshots, loading, dumps, aof };
}
