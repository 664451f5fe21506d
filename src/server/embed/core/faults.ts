import { inspect } from 'node:util';
import { matchesGlob } from '../../../bytes/glob.ts';
import { Slice } from '../../../bytes/slice.ts';
import { encodeUtf8 } from '../../../bytes/text.ts';
import { type Client, ClientFlag, Hold } from '../../../core/clients/client.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Command } from '../../../core/command/command.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { MAX_TIMEOUT_MS } from '../../../core/common/clock.ts';
import type { Core } from '../../../core/core.ts';
import { type Gate, Stage, Verdict } from '../../../core/execution/gates.ts';
import type { FailureOptions, FaultOptions } from '../api.d.ts';

type CommandNames = string | readonly string[];
type Effect = CommandError | { readonly delayMs: number };

interface Fault {
  readonly commands: ReadonlySet<Command>;
  readonly keyPattern: Slice | undefined;
  readonly effect: Effect;
  timesLeft: number;
}

/** A replica that passed over a command would differ from its master for good. */
const EXEMPT = ClientFlag.Master | ClientFlag.Replica | ClientFlag.Loader;

const FAULT_OPTIONS = { key: 'string', times: 'number' };
const FAILURE_OPTIONS = { error: 'string', ...FAULT_OPTIONS };

/** A misspelt `key` or `times` would make a fault wider than the test means it to be. */
function checkOptions(options: FaultOptions, types: Record<string, string>): void {
  const fits = ([name, value]: [string, unknown]): boolean => value === undefined || typeof value === types[name];
  if (typeof options === 'object' && options && Object.entries(options).every(fits)) return;
  const shape = Object.entries(types).map(([name, type]) => `${name}?: ${type}`);
  throw new Error(`The options must be { ${shape.join(', ')} }, not ${inspect(options)}`);
}

function appliesTo({ commands, keyPattern }: Fault, command: Command, args: Args): boolean {
  if (!commands.has(command) && !commands.has(command.container ?? command)) return false;
  return !keyPattern || !!command.findKeys(args)?.some(({ index }) => matchesGlob(keyPattern, args.bytes(index)));
}

/** Refuses or delays the commands that a test has chosen. The oldest fault that fits a command applies. */
export class Faults {
  private readonly faults = new Set<Fault>();
  private readonly delayed = new Map<Client, NodeJS.Timeout>();
  /** Their command has had its delay, and is about to be offered again. */
  private readonly excused = new WeakSet<Client>();

  constructor(private readonly parts: Pick<Core, 'clients' | 'commands' | 'executor'>) {
    const { clients, executor } = parts;
    clients.closed.add((client) => this.endDelay(client));
    // An earlier gate has refused the command that was excused.
    executor.rejected.add((client) => this.excused.delete(client));
  }

  fail(names: CommandNames, options: FailureOptions = {}): void {
    checkOptions(options, FAILURE_OPTIONS);
    const { error = 'ERR injected failure' } = options;
    this.add(names, new CommandError(encodeUtf8(error)), options);
  }

  delay(names: CommandNames, delayMs: number, options: FaultOptions = {}): void {
    if (!(Number.isFinite(delayMs) && delayMs >= 0 && delayMs <= MAX_TIMEOUT_MS)) {
      throw new Error(`A delay must be from 0 to ${MAX_TIMEOUT_MS} milliseconds, not ${inspect(delayMs)}`);
    }
    checkOptions(options, FAULT_OPTIONS);
    this.add(names, { delayMs }, options);
  }

  heal(): void {
    this.faults.clear();
    for (const client of this.delayed.keys()) this.endDelay(client);
  }

  private add(names: CommandNames, effect: Effect, { key, times = Number.POSITIVE_INFINITY }: FaultOptions): void {
    if (!(times >= 1 && Math.floor(times) === times)) throw new Error(`times must be 1 or more, not ${times}`);
    const commands = new Set([names].flat().map((name) => this.commandNamed(name)));
    const keyPattern = key === undefined ? undefined : Slice.of(encodeUtf8(key));
    this.faults.add({ commands, keyPattern, effect, timesLeft: times });
    this.parts.executor.gates.set(Stage.Faults, this.gate);
  }

  private commandNamed(name: string): Command {
    const command = this.parts.commands.named(String(name).toLowerCase().replace(' ', '|'));
    if (!command) throw new Error(`There is no command '${name}'`);
    return command;
  }

  private readonly gate: Gate = (client, command, args) => {
    if (client.flags & EXEMPT || this.excused.delete(client)) return undefined;
    const fault = [...this.faults].find((candidate) => appliesTo(candidate, command, args));
    if (!fault) return undefined;
    if (--fault.timesLeft === 0) this.faults.delete(fault);
    if (fault.effect instanceof CommandError) return fault.effect;
    const timer = setTimeout(() => this.endDelay(client), fault.effect.delayMs);
    this.delayed.set(client, timer);
    this.parts.clients.hold(client, Hold.Postponed);
    return Verdict.Postponed;
  };

  private endDelay(client: Client): void {
    clearTimeout(this.delayed.get(client));
    if (!this.delayed.delete(client)) return;
    this.excused.add(client);
    this.parts.clients.release(client, Hold.Postponed);
  }
}
