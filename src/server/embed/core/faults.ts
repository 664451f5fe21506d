import { inspect } from 'node:util';
import { encodeUtf8 } from '../../../bytes/text.ts';
import { type Client, ClientFlag, Hold } from '../../../core/clients/client.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { MAX_TIMEOUT_MS } from '../../../core/common/clock.ts';
import type { Core } from '../../../core/core.ts';
import { type Gate, Stage, Verdict } from '../../../core/execution/gates.ts';
import type { Commands, FailureOptions, FaultOptions, RecordOptions } from '../api.d.ts';
import { CommandRecord } from './command-record.ts';
import { LostReplies } from './lost-replies.ts';
import { checkOptions, type Selection, select } from './selection.ts';

type Effect = CommandError | { readonly delayMs: number } | 'lost reply';

interface Fault {
  readonly selection: Selection;
  readonly effect: Effect;
  timesLeft: number;
}

/** A replica that passed over a command would differ from its master for good. */
const EXEMPT = ClientFlag.Master | ClientFlag.Replica | ClientFlag.Loader;

const FAULT_OPTIONS = { key: 'string', times: 'number' };
const FAILURE_OPTIONS = { error: 'string', ...FAULT_OPTIONS };

/** Spoils, and records, the commands that a test has chosen. The oldest fault that fits a command applies. */
export class Faults {
  private readonly faults = new Set<Fault>();
  private readonly delayed = new Map<Client, NodeJS.Timeout>();
  /** Their command has had its delay, and is about to be offered again. */
  private readonly excused = new WeakSet<Client>();
  private readonly lostReplies: LostReplies;
  private commandRecord: CommandRecord | undefined;

  constructor(private readonly parts: Pick<Core, 'clients' | 'commands' | 'executor'>) {
    const { clients, executor } = parts;
    clients.closed.add((client) => this.endDelay(client));
    this.lostReplies = new LostReplies(parts);
    executor.rejected.add((client, command, args) => {
      // An earlier gate may have refused the command that was excused.
      this.excused.delete(client);
      if (!(client.flags & EXEMPT)) this.commandRecord?.note(command, args);
    });
  }

  fail(names: Commands, options: FailureOptions = {}): void {
    checkOptions(options, FAILURE_OPTIONS);
    const { error = 'ERR injected failure' } = options;
    this.add(names, new CommandError(encodeUtf8(error)), options);
  }

  delay(names: Commands, delayMs: number, options: FaultOptions = {}): void {
    if (!(Number.isFinite(delayMs) && delayMs >= 0 && delayMs <= MAX_TIMEOUT_MS)) {
      throw new Error(`A delay must be from 0 to ${MAX_TIMEOUT_MS} milliseconds, not ${inspect(delayMs)}`);
    }
    checkOptions(options, FAULT_OPTIONS);
    this.add(names, { delayMs }, options);
  }

  /** Once by default, because most clients connect again and repeat the command. */
  loseReply(names: Commands, options: FaultOptions = {}): void {
    checkOptions(options, FAULT_OPTIONS);
    this.add(names, 'lost reply', { key: options.key, times: options.times ?? 1 });
  }

  record(names: Commands = '*', options: RecordOptions = {}): void {
    checkOptions(options, { key: 'string' });
    this.commandRecord = new CommandRecord(select(this.parts.commands, names, options.key));
    this.parts.executor.gates.set(Stage.Faults, this.gate);
  }

  recorded(): string[][] {
    if (!this.commandRecord) throw new Error('Nothing is being recorded. Call record() first');
    return this.commandRecord.read();
  }

  reset(): void {
    this.heal();
    this.commandRecord = undefined;
  }

  heal(): void {
    this.faults.clear();
    for (const client of this.delayed.keys()) this.endDelay(client);
  }

  private add(names: Commands, effect: Effect, { key, times = Number.POSITIVE_INFINITY }: FaultOptions): void {
    if (!(times >= 1 && Math.floor(times) === times)) throw new Error(`times must be 1 or more, not ${times}`);
    this.faults.add({ selection: select(this.parts.commands, names, key), effect, timesLeft: times });
    this.parts.executor.gates.set(Stage.Faults, this.gate);
  }

  private readonly gate: Gate = (client, command, args) => {
    if (client.flags & EXEMPT) return undefined;
    const fault = this.excused.delete(client)
      ? undefined
      : [...this.faults].find((one) => one.selection(command, args));
    if (fault && --fault.timesLeft === 0) this.faults.delete(fault);
    const effect = fault?.effect;
    if (effect instanceof CommandError) return effect;
    if (typeof effect === 'object') return this.beginDelay(client, effect.delayMs);
    this.commandRecord?.note(command, args);
    if (effect === 'lost reply') this.lostReplies.lose(client, command);
    else this.lostReplies.pass(client, command);
    return undefined;
  };

  private beginDelay(client: Client, delayMs: number): Verdict {
    const timer = setTimeout(() => this.endDelay(client), delayMs);
    this.delayed.set(client, timer);
    this.parts.clients.hold(client, Hold.Postponed);
    return Verdict.Postponed;
  }

  private endDelay(client: Client): void {
    clearTimeout(this.delayed.get(client));
    if (!this.delayed.delete(client)) return;
    this.excused.add(client);
    this.parts.clients.release(client, Hold.Postponed);
  }
}
