/** Shares out the process's limit on open files, so that clients cannot take the descriptors that the server needs. */
import { existsSync, readdirSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import { ConfigError, INT32_MAX } from '../config/directive.ts';
import { LEAST_MOVES_UNDER_WAY } from '../connection/contract.ts';
import { LifecycleError } from '../core/execution/lifecycle.ts';
import { MAX_OPEN_OFFERS } from '../io-workers/handover.ts';
import type { Log } from '../log/log.ts';
import { readSystemFile } from '../system/proc.ts';

/** Listeners, the log, the dump and the AOF, the writer's pipes, MIGRATE's thread, and links to other servers. */
const FILE_COUNT = 48;
/** An event loop, and the pipe from the supervisor with the sockets that are passing through it. */
const COUNT_PER_THREAD = 8 + MAX_OPEN_OFFERS;
/** Sockets that are not clients: the duplicates of those that move, and some that are closing or being refused. */
const SPARE_SOCKET_COUNT = LEAST_MOVES_UNDER_WAY + 8;

export interface FileBudget {
  /** As `ulimit -n` gives it, after Node has raised it as far as it may. */
  readonly limit: number;
  /** How many of those are for accepted sockets. */
  readonly socketCount: number;
}

export function planOpenFiles(threadCount: number): FileBudget {
  const { limit, openCount } = surveyOpenFiles();
  return { limit, socketCount: limit - openCount - FILE_COUNT - threadCount * COUNT_PER_THREAD };
}

/** Lowers `maxclients` to what the budget allows, and keeps it there. */
export function fitMaxClients(config: Config, log: Log, { limit, socketCount }: FileBudget): void {
  const maxClients = config.setting('maxclients');
  const most = socketCount - SPARE_SOCKET_COUNT;
  const reservedCount = limit - most;
  if (most < 1) {
    throw new LifecycleError(
      `Your current 'ulimit -n' of ${limit} is not enough for the server to start. Please increase your open file limit to at least ${reservedCount + 1}. Exiting.`,
    );
  }
  if (maxClients.value > most) {
    log.warning(
      `You requested maxclients of ${maxClients.value} requiring at least ${maxClients.value + reservedCount} max file descriptors.`,
    );
    log.warning(
      `Current maximum open files is ${limit}. maxclients has been reduced to ${most} to compensate for low ulimit. If you need higher maxclients increase 'ulimit -n'.`,
    );
    maxClients.parse([String(most)], false);
  }
  config.onChange(['maxclients'], () => {
    if (maxClients.value <= most) return;
    throw new ConfigError(
      `The operating system is not able to handle the specified number of clients, try with ${most}`,
    );
  });
}

/** Node tells the limit only in a diagnostic report, which is slow, so Linux is asked directly. Windows has none. */
function surveyOpenFiles(): { limit: number; openCount: number } {
  if (process.platform === 'win32') return { limit: INT32_MAX, openCount: 0 };
  const limit =
    process.platform === 'linux'
      ? /^Max open files +(\d+)/m.exec(readSystemFile('/proc/self/limits'))?.[1]
      : (process.report.getReport() as { userLimits?: { open_files?: { soft: unknown } } }).userLimits?.open_files
          ?.soft;
  const folder = process.platform === 'linux' ? '/proc/self/fd' : '/dev/fd';
  const openCount = existsSync(folder) ? readdirSync(folder).length : 0;
  return { limit: Math.min(Number(limit) || INT32_MAX, INT32_MAX), openCount };
}
