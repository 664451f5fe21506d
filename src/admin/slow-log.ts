import { ClientFlag } from '../core/clients/client.ts';
import { Flag } from '../core/command/command.ts';
import type { Core } from '../core/core.ts';
import { CommandLog } from './command-log.ts';

/** Keeps the commands that took long, and reports them to the latency monitor. */
export function attachSlowLog(core: Pick<Core, 'config' | 'executor' | 'clock' | 'latency'>): CommandLog {
  const { config, executor, latency } = core;
  const log = new CommandLog(core, config.setting('slowlog-log-slower-than'), config.setting('slowlog-max-len'));
  config.follow(['slowlog-log-slower-than', 'latency-monitor-threshold'], () => {
    const thresholds = [config.get('slowlog-log-slower-than'), (config.get('latency-monitor-threshold') || -1) * 1000];
    executor.timer.setThreshold(log, Math.min(...thresholds.filter((threshold) => threshold >= 0)));
  });
  executor.afterSlowCommand.add((client, command, args, microseconds) => {
    if (client.flags & ClientFlag.Loader) return;
    latency.report(command.flags & Flag.Fast ? 'fast-command' : 'command', microseconds / 1000);
    log.offer(client, command, args, microseconds);
  });
  return log;
}
