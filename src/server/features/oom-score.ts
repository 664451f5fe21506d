/** `oom-score-adj`: which of the machine's processes Linux kills first when memory runs out. */
import { readFileSync, writeFileSync } from 'node:fs';
import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';
import { attempt, reasonOf } from '../../persistence/disk.ts';

const MAX_SCORE = 1000;
const NOT_LINUX = new Error('Only Linux has it');

const pathOf = (pid: number): string => `/proc/${pid}/oom_score_adj`;

export function attachOomScore(
  { config, cron, identity, lifecycle, log }: Core,
  writerPid: () => number | undefined,
): void {
  /** What the process had before the first change, and gets back with `no`. */
  let baseScore: number | undefined;
  let applied = '';

  const apply = (): void => {
    const mode = config.get('oom-score-adj');
    const [master, replica, writer] = config.get('oom-score-adj-values');
    baseScore ??= Number(readFileSync(pathOf(process.pid), 'latin1'));
    const [scale, offset] = [mode === 'no' ? 0 : 1, mode === 'absolute' ? 0 : baseScore];
    const set = (pid: number | undefined, value: number): void => {
      const score = Math.min(Math.max(offset + scale * value, -MAX_SCORE), MAX_SCORE);
      if (pid !== undefined) writeFileSync(pathOf(pid), `${score}\n`);
    };
    set(process.pid, identity.role === 'master' ? master : replica);
    set(writerPid(), writer);
  };

  /** Returns false if the system refuses. */
  const update = (): boolean => {
    if (config.get('oom-score-adj') === 'no' && baseScore === undefined) return true;
    const state = `${config.get('oom-score-adj')} ${config.get('oom-score-adj-values')} ${identity.role} ${writerPid()}`;
    const error = state === applied ? undefined : process.platform === 'linux' ? attempt(apply) : NOT_LINUX;
    applied = state;
    if (error) log.warning(`Unable to write oom_score_adj: ${reasonOf(error)}`);
    return !error;
  };

  config.onChange(['oom-score-adj', 'oom-score-adj-values'], () => {
    if (!update()) throw new ConfigError('Failed to set current oom_score_adj. Check server logs.');
  });
  lifecycle.starting.add(update);
  cron.eachTick(update);
}
