import type { Client } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';

/** CLIENT REPLY: sends a client's replies nowhere, for good or for one command. */
export class Muting {
  /** For each client that skips: how many of its commands have yet to end. */
  private readonly skipping = new Map<Client, number>();

  constructor(private readonly parts: Pick<Core, 'clients' | 'executor'>) {
    const { clients, executor } = parts;
    for (const hook of [clients.closed, clients.reset]) hook.add((client) => this.unmute(client));
    executor.rejected.add(this.countCommand);
  }

  mute(client: Client): void {
    this.stopSkipping(client);
    if (client.reply !== client.output) return;
    const silence = this.parts.clients.createSilentReply();
    silence.protocol = client.protocol;
    client.reply = silence;
  }

  unmute(client: Client): void {
    this.stopSkipping(client);
    if (client.socket) client.reply = client.output;
  }

  /** Mutes the running command and the next. A client that is muted for good stays so. */
  skipNext(client: Client): void {
    if (client.isClosed || (client.reply !== client.output && !this.skipping.has(client))) return;
    this.mute(client);
    this.skipping.set(client, 2);
    this.parts.executor.afterCommand.add(this.countCommand);
  }

  private readonly countCommand = (client: Client): void => {
    const left = this.skipping.get(client);
    if (left === undefined || client.transaction?.isRunning) return;
    if (left > 1) this.skipping.set(client, left - 1);
    else this.unmute(client);
  };

  private stopSkipping(client: Client): void {
    if (!this.skipping.delete(client) || this.skipping.size > 0) return;
    this.parts.executor.afterCommand.remove(this.countCommand);
  }
}
