/**
 * A redthread with no sockets and no files, inside this program. Whether redthread has a command, takes an ACL rule or
 * can load a value is found out by asking it, so the check has no list of its own that could fall behind the server.
 */
import { Config, type ConfigLine } from '../config/config.ts';
import { ClientFlag } from '../core/clients/client.ts';
import { Args } from '../core/command/args.ts';
import type { Command } from '../core/command/command.ts';
import { Reply } from '../core/command/reply.ts';
import { type Core, createCore } from '../core/core.ts';
import { Log } from '../log/log.ts';
import type { Int64 } from '../numbers/int64.ts';
import { Doorbell } from '../ring/doorbell.ts';
import { attachFeatures } from '../server/features/index.ts';
import { Refusal, type Value } from './remote/reply-parser.ts';

const MODEL_LINES: ConfigLine[] = [
  ['save', ''],
  ['enable-debug-command', 'yes'],
].map((words) => ({ words, origin: 'redthread-check' }));

/** Keeps the last string, integer or error that it is given. No more of a reply is ever needed. */
class LastValue extends Reply {
  last: Value = null;

  ok(): void {}
  status(text: string): void {
    this.last = text;
  }
  integer(value: Int64): void {
    this.last = Number(value);
  }
  bulk(): void {}
  text(text: string): void {
    this.last = text;
  }
  double(): void {}
  null(): void {}
  nullArray(): void {}
  boolean(): void {}
  bigNumber(): void {}
  verbatim(): void {}
  array(): void {}
  map(): void {}
  set(): void {}
  push(): void {}
  attribute(): void {}
  begin(): () => void {
    return () => {};
  }
  protected writeError(line: string): void {
    this.last = new Refusal(line);
  }
}

/** What came of loading a value. */
export interface Trial {
  readonly sizeBytes: number;
  /** Equal for equal values, however they are encoded. */
  readonly digest: string;
  /** What the server would log about it. */
  readonly warnings: readonly string[];
}

export class Model {
  private readonly core: Core;

  /** Throws ConfigError where the server would not start. The lines must not be ones that make it open files to write. */
  constructor(lines: readonly ConfigLine[] = []) {
    this.core = createCore({
      config: new Config([...MODEL_LINES, ...lines]),
      log: Object.assign(new Log(''), { level: 'nothing' }),
      hashSecret: [0, 0],
      seed: 0,
      bell: Doorbell.allocate(),
      links: [],
      setStuck: () => {},
      exit: () => process.exit(2),
    });
    attachFeatures(this.core);
  }

  /** By a name such as "get" or "config|set". */
  command(name: string): Command | undefined {
    return this.core.commands.named(name);
  }

  /** By the name that TYPE gives. */
  hasType(name: string): boolean {
    return this.core.store.types.all.some((type) => type.name === name);
  }

  /** Runs a command, and returns the last string, integer or error of its reply. One that blocks gives null. */
  run(...words: string[]): Value {
    const { clients, commands, executor, errorCounts, clock } = this.core;
    const args = Args.of(words);
    const command = commands.find(args);
    if (!command?.accepts(args.count)) return new Refusal(commands.errorFor(command, args).message);
    const client = clients.createInternal(ClientFlag.None);
    const reply = new LastValue(errorCounts);
    client.reply = reply;
    clock.sync();
    executor.runUnit(client, command, args);
    clients.close(client);
    return reply.last;
  }

  /** Loads a payload of DUMP, measures it and lets it go. */
  load(key: string, payload: string, hasExpiry = false): Trial | Refusal {
    const replies: Value[] = [];
    const ttlMs = hasExpiry ? '3600000' : '0';
    const warnings = this.core.log.collectWarnings(() => replies.push(this.run('RESTORE', key, ttlMs, payload)));
    if (replies[0] instanceof Refusal) return replies[0];
    const sizeBytes = Number(this.run('MEMORY', 'USAGE', key));
    const digest = String(this.run('DEBUG', 'DIGEST-VALUE', key));
    this.run('DEL', key);
    return { sizeBytes, digest, warnings };
  }
}
