import { type Client, Hold } from '../clients/client.ts';
import type { OutputLimits } from '../clients/output-limits.ts';
import { SharedMessage } from '../clients/shared-message.ts';
import type { ErrorCounts } from '../command/error-counts.ts';
import type { Reply } from '../command/reply.ts';
import type { Executor } from './executor.ts';

/** Writes one message, the same for both protocols. It is called at once, so it may borrow its bytes. */
export type Push = (reply: Reply) => void;

/**
 * Sends clients what they did not ask for: messages, invalidations and MONITOR's lines. CLIENT REPLY does not silence
 * these. A client whose own command is running gets them after that command's reply, and never inside it.
 */
export class Pushes {
  private readonly shared: SharedMessage;
  private readonly withheld = new Map<Client, SharedMessage>();
  private spare: SharedMessage | undefined = undefined;

  constructor(
    private readonly executor: Executor,
    private readonly outputLimits: OutputLimits,
    private readonly errorCounts: ErrorCounts,
  ) {
    this.shared = new SharedMessage(errorCounts);
  }

  /** The client may be closed by this, for having too much unread output. */
  send(client: Client, push: Push): void {
    if (this.mustWait(client)) {
      this.withhold(client, push);
    } else {
      push(client.output);
      this.outputLimits.enforce(client);
    }
  }

  broadcast(clients: readonly Client[], push: Push): void {
    const isShared = clients.length > 1;
    if (isShared) push(this.shared.compose());
    for (const client of clients) {
      if (isShared && !this.mustWait(client)) this.deliver(this.shared, client);
      else this.send(client, push);
    }
  }

  /** Once one push is withheld, later ones must queue behind it. */
  private mustWait(client: Client): boolean {
    if (this.withheld.size > 0 && this.withheld.has(client)) return true;
    return client === this.executor.currentClient || (client.holds & Hold.Running) !== 0;
  }

  private deliver(message: SharedMessage, client: Client): void {
    message.sendTo(client.output);
    this.outputLimits.enforce(client);
  }

  private withhold(client: Client, push: Push): void {
    if (client.isClosed) return;
    const message = this.withheld.get(client) ?? this.takeSpare();
    this.withheld.set(client, message);
    push(message.extend());
    this.executor.afterUnit.add(this.releaseWithheld);
    this.outputLimits.enforce(client, message.sizeBytes);
  }

  private takeSpare(): SharedMessage {
    const message = this.spare ?? new SharedMessage(this.errorCounts);
    this.spare = undefined;
    return message;
  }

  private readonly releaseWithheld = (): void => {
    this.executor.afterUnit.remove(this.releaseWithheld);
    for (const [client, message] of this.withheld) {
      this.deliver(message, client);
      message.compose();
      this.spare = message;
    }
    this.withheld.clear();
  };
}
