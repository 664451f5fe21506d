import type { Config } from '../config/config.ts';
import { type Client, ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import { type Command, Flag } from '../core/command/command.ts';
import type { Core } from '../core/core.ts';

export interface SlowEntry {
  readonly id: number;
  readonly second: number;
  readonly microseconds: number;
  readonly words: readonly string[];
  readonly address: string;
  readonly clientName: string;
}

function abridge(config: Config, command: Command, args: Args): string[] {
  const maxCount = config.get('slowlog-entry-max-argc');
  const maxLength = config.get('slowlog-entry-max-string-len');
  const secrets = new Set(command.declaration.findSecrets?.(args));
  const shownCount = args.count > maxCount ? maxCount - 1 : args.count;
  const words = args.range(0, shownCount).map((bytes, index) => {
    if (secrets.has(index)) return '(redacted)';
    if (bytes.length <= maxLength) return bytes.toString();
    return `${bytes.sub(0, maxLength)}... (${bytes.length - maxLength} more bytes)`;
  });
  return shownCount < args.count ? [...words, `... (${args.count - shownCount} more arguments)`] : words;
}

/** Keeps the commands that took long, and reports them to the latency monitor. */
export class SlowLog {
  /** Oldest first. Up to as many again as are wanted, so that dropping one takes constant time. */
  private kept: SlowEntry[] = [];
  /** `slowlog-max-len` as of the latest entry. */
  private maxLength = 0;
  private nextId = 0;

  constructor(private readonly core: Pick<Core, 'config' | 'executor' | 'clock' | 'latency'>) {
    const { config, executor } = core;
    config.follow(['slowlog-log-slower-than', 'latency-monitor-threshold'], () => {
      const thresholds = [
        config.get('slowlog-log-slower-than'),
        (config.get('latency-monitor-threshold') || -1) * 1000,
      ];
      executor.timer.slowMicroseconds = Math.min(...thresholds.filter((threshold) => threshold >= 0));
    });
    executor.afterSlowCommand.add((client, command, args, microseconds) =>
      this.record(client, command, args, microseconds),
    );
  }

  /** Newest first. */
  get entries(): SlowEntry[] {
    return this.kept.slice(Math.max(this.kept.length - this.maxLength, 0)).reverse();
  }

  reset(): void {
    this.kept = [];
  }

  private record(client: Client, command: Command, args: Args, microseconds: number): void {
    const { config, executor, clock, latency } = this.core;
    if (client.flags & ClientFlag.Loader) return;
    latency.report(command.flags & Flag.Fast ? 'fast-command' : 'command', microseconds / 1000);
    const threshold = config.get('slowlog-log-slower-than');
    if (threshold < 0 || microseconds < threshold || command.flags & Flag.SkipSlowlog) return;

    const maxLength = config.get('slowlog-max-len');
    if (maxLength > this.maxLength || this.kept.length >= 2 * this.maxLength) this.kept = this.entries.reverse();
    this.maxLength = maxLength;
    const caller = client.flags & ClientFlag.Script ? (executor.currentClient ?? client) : client;
    this.kept.push({
      id: this.nextId++,
      second: Math.floor(clock.nowMs / 1000),
      microseconds: Math.floor(microseconds),
      words: abridge(config, command, args),
      address: caller.address,
      clientName: caller.name,
    });
  }
}
