import type { Client } from '../../../core/clients/client.ts';
import type { Command } from '../../../core/command/command.ts';
import type { Core } from '../../../core/core.ts';

/** Lets a command run, and closes its connection in place of the reply. */
export class LostReplies {
  /** They have queued such a command, so it is the reply to EXEC that is lost. */
  private readonly queuing = new WeakSet<object>();
  private readonly running = new WeakMap<Client, Command>();

  constructor(private readonly parts: Pick<Core, 'clients' | 'executor'>) {}

  /** The command is about to run, or to be queued. */
  lose(client: Client, command: Command): void {
    if (client.transaction && command.name !== 'exec') {
      this.queuing.add(client.transaction);
      return;
    }
    const silence = this.parts.clients.createSilentReply();
    // A handler may stop early when nobody reads its reply, and this one must do all that it would have done.
    silence.isAbandoned = false;
    silence.protocol = client.protocol;
    client.reply = silence;
    this.running.set(client, command);
    this.parts.executor.afterCommand.add(this.closeAfter);
    this.parts.executor.rejected.add(this.closeAfter);
  }

  /** For any other command that is about to run. */
  pass(client: Client, command: Command): void {
    if (command.name === 'exec' && client.transaction && this.queuing.has(client.transaction))
      this.lose(client, command);
  }

  private readonly closeAfter = (client: Client, command: Command | undefined): void => {
    if (command && this.running.get(client) === command) this.parts.clients.close(client);
  };
}
