import { slotOf } from '../../bytes/hash-slot.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import type { Clock } from '../../core/common/clock.ts';
import type { Random } from '../../numbers/random.ts';
import type { TrafficListener } from '../traffic-meter.ts';
import { HeaviestKeys } from './heaviest-keys.ts';

/** A longer key is tracked by its beginning. */
const MAX_KEY_BYTES = 1024;

export interface SessionSettings {
  readonly metrics: ReadonlySet<string>;
  readonly count: number;
  readonly durationMs: number;
  /** One command in so many is looked at. */
  readonly sampleRatio: number;
  readonly slots: ReadonlySet<number> | undefined;
}

class Totals {
  microseconds = 0;
  sizeBytes = 0;

  add(microseconds: number, sizeBytes: number): void {
    this.microseconds += microseconds;
    this.sizeBytes += sizeBytes;
  }
}

/** What HOTKEYS gathers between a START and its STOP. */
export class HotKeySession {
  isActive = true;
  readonly startMs: number;
  private readonly byTime = new HeaviestKeys();
  private readonly byBytes = new HeaviestKeys();
  private readonly all = new Totals();
  private readonly inSlots = new Totals();
  private readonly sampled = new Totals();
  private readonly cpuAtStart = process.cpuUsage();
  private end: { readonly timeMs: number; readonly cpu: NodeJS.CpuUsage } | undefined = undefined;

  constructor(
    readonly settings: SessionSettings,
    private readonly clock: Clock,
    private readonly random: Random,
  ) {
    this.startMs = clock.nowMs;
  }

  stop(): void {
    this.isActive = false;
    this.end = this.progress;
  }

  /** A command's time and bytes are shared equally among its keys. */
  readonly record: TrafficListener = (_client, command, args, { microseconds, requestBytes, replyBytes }) => {
    const { slots, sampleRatio, metrics } = this.settings;
    const sizeBytes = requestBytes + replyBytes;
    // The commands of a transaction have been counted one by one.
    if (command.name === 'exec') return;
    this.all.add(microseconds, sizeBytes);
    const isSampled = this.random.below(sampleRatio) === 0;
    if (!isSampled && !slots) return;
    const keys = command.findKeys(args)?.map(({ index }) => args.bytes(index)) ?? [];
    if (keys.length === 0 || (slots && !slots.has(slotOf(keys[0])))) return;
    this.inSlots.add(microseconds, sizeBytes);
    if (!isSampled) return;
    this.sampled.add(microseconds, sizeBytes);
    for (const key of keys) {
      const name = key.head(MAX_KEY_BYTES).toString();
      if (metrics.has('cpu')) this.byTime.add(name, microseconds / keys.length);
      if (metrics.has('net')) this.byBytes.add(name, sizeBytes / keys.length);
    }
  };

  describe(slotRanges: ReplyValue): Record<string, ReplyValue> {
    const { slots, sampleRatio, metrics, count } = this.settings;
    const { timeMs, cpu } = this.end ?? this.progress;
    const isSampledInSlots = slots && sampleRatio > 1;
    const fields = {
      'tracking-active': Number(this.isActive),
      'sample-ratio': sampleRatio,
      'selected-slots': slotRanges,
      'sampled-commands-selected-slots-us': isSampledInSlots && Math.round(this.sampled.microseconds),
      'all-commands-selected-slots-us': slots && Math.round(this.inSlots.microseconds),
      'all-commands-all-slots-us': Math.round(this.all.microseconds),
      'net-bytes-sampled-commands-selected-slots': isSampledInSlots && this.sampled.sizeBytes,
      'net-bytes-all-commands-selected-slots': slots && this.inSlots.sizeBytes,
      'net-bytes-all-commands-all-slots': this.all.sizeBytes,
      'collection-start-time-unix-ms': this.startMs,
      'collection-duration-ms': timeMs - this.startMs,
      'total-cpu-time-user-ms': metrics.has('cpu') && Math.round(cpu.user / 1000),
      'total-cpu-time-sys-ms': metrics.has('cpu') && Math.round(cpu.system / 1000),
      'total-net-bytes': metrics.has('net') && this.sampled.sizeBytes,
      'by-cpu-time-us': metrics.has('cpu') && this.byTime.top(count),
      'by-net-bytes': metrics.has('net') && this.byBytes.top(count),
    };
    return Object.fromEntries(
      Object.entries(fields).flatMap(([name, value]) =>
        value === undefined || value === false ? [] : [[name, value]],
      ),
    );
  }

  private get progress(): { timeMs: number; cpu: NodeJS.CpuUsage } {
    return { timeMs: this.clock.nowMs, cpu: process.cpuUsage(this.cpuAtStart) };
  }
}
