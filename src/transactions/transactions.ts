import type { Setting } from '../config/config.ts';
import { type Client, ClientFlag } from '../core/clients/client.ts';
import { Transaction } from '../core/clients/transaction.ts';
import type { Args } from '../core/command/args.ts';
import { type Command, Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import type { Reply } from '../core/command/reply.ts';
import { Hook } from '../core/common/hook.ts';
import type { Core } from '../core/core.ts';
import { type Gate, Stage, Verdict } from '../core/execution/gates.ts';
import { Watches } from './watches.ts';

const NOT_IN_TRANSACTION = new CommandError('ERR Command not allowed inside a transaction');

const refuseInTransaction: Gate = (client, command) =>
  client.transaction !== undefined && command.flags & Flag.NoMulti ? NOT_IN_TRANSACTION : undefined;

/**
 * Queues commands from MULTI to EXEC. A client that bypasses the gates, as the AOF's does, asks the one at
 * Stage.Transaction before it runs each command.
 */
export class Transactions {
  readonly watches: Watches;
  /** EXEC is about to run one of its commands. */
  readonly beforeQueued = new Hook<Client, Command, Args>();
  private readonly maxQueuedBytes: Setting<number>;

  constructor(private readonly parts: Pick<Core, 'clients' | 'config' | 'dispatcher' | 'executor' | 'keyspace'>) {
    const { clients, executor, keyspace } = parts;
    this.maxQueuedBytes = parts.config.setting('client-query-buffer-limit');
    this.watches = new Watches(keyspace);
    for (const hook of [clients.closed, clients.reset]) hook.add((client) => this.discard(client));
    executor.gates.set(Stage.NotInTransaction, refuseInTransaction);
    executor.gates.set(Stage.Transaction, this.enqueue);
    executor.rejected.add((client, command) => {
      if (command?.name === 'exec') this.discard(client);
      else if (client.transaction !== undefined) client.transaction.isDoomed = true;
    });
  }

  begin(client: Client): void {
    client.transaction = new Transaction();
    client.flags |= ClientFlag.Transaction;
  }

  /** Ends the client's transaction, if it has one, and its watches. */
  discard(client: Client): void {
    this.watches.clear(client);
    client.transaction = undefined;
    client.flags &= ~ClientFlag.Transaction;
  }

  execute(client: Client, transaction: Transaction, reply: Reply): void {
    if (transaction.isDoomed) reply.error('EXECABORT Transaction discarded because of previous errors.');
    else if (this.watches.areIntact(client)) this.runQueue(client, transaction, reply);
    else reply.nullArray();
    this.discard(client);
  }

  /** The whole queue runs even if the client is closed on the way. */
  private runQueue(client: Client, transaction: Transaction, reply: Reply): void {
    const { executor } = this.parts;
    this.watches.clear(client);
    transaction.isRunning = true;
    reply.array(transaction.queue.length);
    const isTrusted = (client.flags & (ClientFlag.Master | ClientFlag.Loader)) !== 0;
    for (const { command, args } of transaction.queue) {
      // The user's rights may have changed since the command was queued.
      const refusal = isTrusted ? undefined : executor.gates.checkStage(Stage.Permissions, client, command, args);
      if (typeof refusal === 'object') {
        client.reply.error(refusal.message);
      } else {
        this.beforeQueued.emit(client, command, args);
        executor.invoke(client, command, args);
      }
    }
  }

  private readonly enqueue: Gate = (client, command, args) => {
    const { transaction } = client;
    if (transaction === undefined || command.flags & Flag.ControlsTransaction) return undefined;
    if (!transaction.isDoomed && !this.watches.isBroken(client)) transaction.add(command, args);
    if (client.socket !== undefined && transaction.sizeBytes > this.maxQueuedBytes.value)
      this.parts.dispatcher.cutOff(client);
    else client.reply.status('QUEUED');
    return Verdict.Taken;
  };
}
