import { performance } from 'node:perf_hooks';
import { Total } from '../../connection/gauges.ts';
import type { Core } from '../../core/core.ts';
import { twoDecimals } from '../../core/execution/info-numbers.ts';
import { RATE_SAMPLE_MS, Rate } from './rate.ts';

const TOTALS = [Total.InputBytes, Total.OutputBytes, Total.Reads, Total.Writes];

/** What INFO says of the network and the core's turns. */
export function attachTrafficInfo({ info, loop, clock, cron, executor }: Core): void {
  // Other threads write the gauges, so a reset only moves the mark that they are read from.
  let marks = loop.endpoints.map(() => TOTALS.map(() => 0));
  const ofThread = (thread: number, figure: Total): number =>
    loop.endpoints[thread].gauges.total(figure) - marks[thread][figure];
  const total = (figure: Total): number => loop.endpoints.reduce((sum, _, thread) => sum + ofThread(thread, figure), 0);
  const rateOf = (read: () => number): Rate => {
    const rate = new Rate(clock, read);
    cron.every(RATE_SAMPLE_MS, rate.sample);
    return rate;
  };
  let busyMarkMs = 0;
  const busyMicroseconds = (): number => (performance.eventLoopUtilization().active - busyMarkMs) * 1000;
  const commandRate = rateOf(() => executor.commandCount);
  const inputRate = rateOf(() => total(Total.InputBytes));
  const outputRate = rateOf(() => total(Total.OutputBytes));
  const turnRate = rateOf(() => loop.turnCount);
  const busyRate = rateOf(busyMicroseconds);

  info.add('stats', () => ({
    instantaneous_ops_per_sec: Math.round(commandRate.perSecond),
    total_net_input_bytes: total(Total.InputBytes),
    total_net_output_bytes: total(Total.OutputBytes),
    instantaneous_input_kbps: twoDecimals(inputRate.perSecond / 1024),
    instantaneous_output_kbps: twoDecimals(outputRate.perSecond / 1024),
    total_reads_processed: total(Total.Reads),
    total_writes_processed: total(Total.Writes),
    io_threaded_reads_processed: total(Total.Reads) - ofThread(0, Total.Reads),
    io_threaded_writes_processed: total(Total.Writes) - ofThread(0, Total.Writes),
    eventloop_cycles: loop.turnCount,
    eventloop_duration_sum: Math.round(busyMicroseconds()),
    eventloop_duration_cmd_sum: Math.round(executor.timer.totalMicroseconds),
    instantaneous_eventloop_cycles_per_sec: Math.round(turnRate.perSecond),
    instantaneous_eventloop_duration_usec: Math.round(busyRate.perSecond / (turnRate.perSecond || 1)),
  }));
  info.reset.add(() => {
    marks = loop.endpoints.map(({ gauges }) => TOTALS.map((figure) => gauges.total(figure)));
    busyMarkMs = performance.eventLoopUtilization().active;
    loop.turnCount = executor.timer.totalMicroseconds = 0;
  });
}
