import type { InfoFields } from '../../core/execution/info.ts';
import { type CpuSeconds, readCpuSeconds } from '../../system/proc.ts';

function fields(suffix: string, ...parts: readonly CpuSeconds[]): InfoFields {
  const total = (kind: keyof CpuSeconds): string => parts.reduce((sum, part) => sum + part[kind], 0).toFixed(6);
  return { [`used_cpu_sys${suffix}`]: total('system'), [`used_cpu_user${suffix}`]: total('user') };
}

/** Unlike a child of Redis, the writer lives on between snapshots, so it counts before it has ended. */
export function childrenCpuFields(writerPid?: number): InfoFields {
  const running = writerPid === undefined ? [] : [readCpuSeconds(writerPid).own];
  return fields('_children', readCpuSeconds('self').children, ...running);
}

/** The main thread, to those who read INFO, is the one that runs commands. */
export function cpuFields(): InfoFields {
  const thread = readCpuSeconds('thread-self').own;
  const { system, user } = process.cpuUsage();
  return {
    ...fields('', { system: system / 1e6, user: user / 1e6 }),
    ...childrenCpuFields(),
    ...fields('_main_thread', thread),
  };
}
