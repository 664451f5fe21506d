/** When a rewrite that nobody asked for may start. */
import type { Config } from '../../config/config.ts';
import type { JobRecord } from '../job-record.ts';

/** After so many failed rewrites in a row, the next ones wait: a minute, and twice as long each time. */
const FAILURES_BEFORE_WAITING = 3;
const FIRST_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;
/** While writes are refused, or not logged, it is worth trying more often. */
const URGENT_WAIT_MS = 5000;

export function hasWaited({ failureCount, lastEndedMs }: JobRecord, isUrgent: boolean): boolean {
  const excess = failureCount - FAILURES_BEFORE_WAITING;
  const waitMs = Math.min(FIRST_WAIT_MS * 2 ** excess, isUrgent ? URGENT_WAIT_MS : LONGEST_WAIT_MS);
  return excess < 0 || Date.now() - lastEndedMs >= waitMs;
}

/** The growth in percent, if it calls for a rewrite. */
export function dueGrowth(config: Config, sizeBytes: number, baseSizeBytes: number): number | undefined {
  const percentage = config.get('auto-aof-rewrite-percentage');
  const growth = Math.floor((100 * sizeBytes) / (baseSizeBytes || 1)) - 100;
  const isDue = percentage > 0 && growth >= percentage && sizeBytes > config.get('auto-aof-rewrite-min-size');
  return isDue ? growth : undefined;
}
