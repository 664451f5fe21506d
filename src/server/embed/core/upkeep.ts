/** What a database from `open` does for its files, since its program may never run long enough for the usual timers. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../../config/config.ts';
import { AofState } from '../../../persistence/aof/aof.ts';
import { dueGrowth } from '../../../persistence/aof/rewrite-timing.ts';
import type { Persistence } from '../../../persistence/persistence.ts';

const POLL_MS = 2;

/**
 * A server measures the AOF's growth from its size at the start, so that of a program that runs often and briefly would
 * grow for ever. Here it is measured from the last rewrite. The wait is shorter than the load that has just ended.
 */
export async function rewriteIfDue({ aof }: Persistence, config: Config): Promise<void> {
  const base = aof.folder?.manifest.base;
  if (aof.state !== AofState.On || !aof.folder || !base) return;
  aof.baseSizeBytes = aof.folder.sizeOf([base]);
  if (dueGrowth(config, aof.sizeBytes, aof.baseSizeBytes) === undefined) return;
  aof.startRewrite();
  while (aof.isRewriting) await sleep(POLL_MS);
}

/** Whether closing must save a dump. Undefined leaves that to the `save` rules. */
export function mustSave({ aof, dumps }: Persistence): boolean | undefined {
  aof.syncNow();
  if (aof.state === AofState.On) return aof.failure !== undefined;
  return dumps.isCurrent ? false : undefined;
}
