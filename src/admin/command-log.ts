import type { Config, Setting } from '../config/config.ts';
import type { Client } from '../core/clients/client.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import type { Command } from '../core/command/command.ts';
import { Flag } from '../core/command/command.ts';
import type { Core } from '../core/core.ts';

interface LogEntry {
  readonly id: number;
  readonly second: number;
  /** Microseconds or bytes. */
  readonly amount: number;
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

/** The latest commands that reached a threshold of time or size. */
export class CommandLog {
  /** Oldest first. Up to as many again as are wanted, so that dropping one takes constant time. */
  private kept: LogEntry[] = [];
  /** `maxLength` as of the latest entry. */
  private keptLength = 0;
  private nextId = 0;

  /** A negative threshold turns the log off. */
  constructor(
    private readonly core: Pick<Core, 'config' | 'executor' | 'clock'>,
    private readonly threshold: Setting<number>,
    private readonly maxLength: Setting<number>,
  ) {}

  /** Newest first. */
  get entries(): LogEntry[] {
    return this.kept.slice(Math.max(this.kept.length - this.keptLength, 0)).reverse();
  }

  reset(): void {
    this.kept = [];
  }

  offer(client: Client, command: Command, args: Args, amount: number): void {
    const { config, executor, clock } = this.core;
    const threshold = this.threshold.value;
    if (threshold < 0 || amount < threshold || command.flags & Flag.SkipSlowlog) return;
    const maxLength = this.maxLength.value;
    if (maxLength > this.keptLength || this.kept.length >= 2 * this.keptLength) this.kept = this.entries.reverse();
    this.keptLength = maxLength;
    const caller = client.flags & ClientFlag.Script ? (executor.currentClient ?? client) : client;
    this.kept.push({
      id: this.nextId++,
      second: Math.floor(clock.nowMs / 1000),
      amount: Math.floor(amount),
      words: abridge(config, command, args),
      address: caller.address,
      clientName: caller.name,
    });
  }
}
