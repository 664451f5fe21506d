import { quote } from '../../bytes/quoting.ts';
import { type Client, ClientFlag } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import { type Command, Flag } from '../../core/command/command.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { type Gate, Stage } from '../../core/execution/gates.ts';
import type { Transactions } from '../../transactions/transactions.ts';

/** Of one command's arguments. Quoting can make them four times as long. */
const MAX_SHOWN_BYTES = 16 * 1024 * 1024;
const TOUCHES_KEYSPACE = Flag.Write | Flag.Readonly | Flag.MayReplicate;
const NO_KEYSPACE = new CommandError("ERR Replica can't interact with the keyspace");

const restrictMonitors: Gate = (client, command, args) =>
  client.flags & ClientFlag.Monitor && client.flagsOf(command, args) & TOUCHES_KEYSPACE ? NO_KEYSPACE : undefined;

function runsScript({ flags, group }: Command): boolean {
  return group === 'scripting' && (flags & Flag.SkipMonitor) !== 0;
}

/** A script must be shown before its commands, and a command that blocks when it is sent. The rest are shown after. */
function isShownFirst(client: Client, command: Command): boolean {
  return !(client.flags & ClientFlag.Script) && (runsScript(command) || (command.flags & Flag.Blocking) !== 0);
}

function sourceOf(client: Client): string {
  if (client.flags & ClientFlag.Script) return 'lua';
  return client.peer?.transport === 'unix' ? `unix:${client.peer.localHost}` : client.address;
}

function quoteArguments(command: Command, args: Args): string {
  const secrets = new Set(command.declaration.findSecrets?.(args));
  const words: string[] = [];
  let roomBytes = MAX_SHOWN_BYTES;
  for (const [index, argument] of args.range(0).entries()) {
    const shown = argument.head(roomBytes);
    words.push(quote(secrets.has(index) ? '(redacted)' : shown.toString()));
    roomBytes -= argument.length + 1;
    if (roomBytes < 0) return `${words.join(' ')} "(truncated)"`;
  }
  return words.join(' ');
}

/** MONITOR: shows each command that runs, but for those of administrators. */
export class Monitors {
  private readonly monitors = new Set<Client>();

  constructor(
    private readonly parts: Pick<Core, 'blocking' | 'clients' | 'clock' | 'executor' | 'pushes'>,
    private readonly transactions: Transactions,
  ) {
    for (const hook of [parts.clients.closed, parts.clients.reset]) hook.add((client) => this.remove(client));
  }

  add(client: Client): void {
    client.flags |= ClientFlag.Monitor;
    this.monitors.add(client);
    this.listen(true);
  }

  private remove(client: Client): void {
    client.flags &= ~ClientFlag.Monitor;
    if (this.monitors.delete(client) && this.monitors.size === 0) this.listen(false);
  }

  private listen(isOn: boolean): void {
    const { executor } = this.parts;
    executor.beforeUnit.toggle(this.before, isOn);
    this.transactions.beforeQueued.toggle(this.before, isOn);
    executor.afterCommand.toggle(this.after, isOn);
    executor.gates.set(Stage.Monitor, isOn ? restrictMonitors : undefined);
  }

  private readonly before = (client: Client, command: Command, args: Args): void => {
    if (isShownFirst(client, command) && !this.parts.blocking.isRetrying(client)) this.show(client, command, args);
  };

  private readonly after = (client: Client, command: Command, args: Args): void => {
    if (!isShownFirst(client, command) && !(command.flags & Flag.SkipMonitor)) this.show(client, command, args);
  };

  private show(client: Client, command: Command, args: Args): void {
    if (command.flags & Flag.Admin || client.flags & ClientFlag.Loader) return;
    const time = (this.parts.clock.readMicroseconds() / 1e6).toFixed(6);
    const line = `${time} [${client.db.index} ${sourceOf(client)}] ${quoteArguments(command, args)}`;
    this.parts.pushes.broadcast([...this.monitors], (reply) => reply.status(line));
  }
}
