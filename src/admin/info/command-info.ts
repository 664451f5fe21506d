import type { CommandStats } from '../../core/command/command-stats.ts';
import type { ErrorCounts } from '../../core/command/error-counts.ts';
import type { Core } from '../../core/core.ts';
import type { InfoFields } from '../../core/execution/info.ts';

function describeCalls({ calls, totalMicroseconds, rejectedCalls, failedCalls }: CommandStats): string {
  const perCall = (totalMicroseconds / (calls || 1)).toFixed(2);
  const time = `usec=${Math.round(totalMicroseconds)},usec_per_call=${perCall}`;
  return `calls=${calls},${time},rejected_calls=${rejectedCalls},failed_calls=${failedCalls}`;
}

function errorFields({ byCode }: ErrorCounts): InfoFields {
  if (byCode.size === 0) return {};
  const lines = [...byCode]
    .sort()
    .map(([code, count]) => [`errorstat_${code.replace(/[#:]/g, '_')}`, `count=${count}`]);
  return Object.fromEntries(lines);
}

/** INFO's commandstats, errorstats and latencystats. */
export function attachCommandInfo({ info, config, commands, errorCounts, executor }: Core): void {
  config.follow(['latency-tracking'], () => {
    executor.timer.keepsHistograms = config.get('latency-tracking');
  });
  info.add('commandstats', () =>
    Object.fromEntries(
      commands.all
        .filter(({ stats }) => stats.calls + stats.rejectedCalls > 0)
        .map(({ name, stats }) => [`cmdstat_${name}`, describeCalls(stats)]),
    ),
  );
  info.add('errorstats', () => errorFields(errorCounts));
  info.add('latencystats', () =>
    Object.fromEntries(
      commands.all.flatMap(({ name, stats: { histogram } }) => {
        if (!histogram || !executor.timer.keepsHistograms) return [];
        const percentiles = config.get('latency-tracking-info-percentiles');
        const figures = percentiles.map(
          (percentile) => `p${percentile}=${histogram.microsecondsAt(percentile).toFixed(3)}`,
        );
        return [[`latency_percentiles_usec_${name}`, figures.join(',')]];
      }),
    ),
  );
  info.reset.add(() => {
    errorCounts.reset();
    for (const { stats } of commands.all) stats.reset();
  });
}
