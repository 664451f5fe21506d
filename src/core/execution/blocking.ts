/**
 * Clients whose command is waiting.
 *
 * A command that waits for keys is simply run again when one of them has changed and holds the right type. That
 * happens after the command or transaction that made the change, for one client after another in the order in which
 * they began to wait. It needs no second code path: whatever the command does, replies and propagates, it does then.
 */

import { Slice } from '../../bytes/slice.ts';
import { type Client, Hold } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import { type Args, toText } from '../command/args.ts';
import type { Call } from '../command/call.ts';
import type { Command } from '../command/command.ts';
import { CommandError } from '../command/errors.ts';
import type { Reply } from '../command/reply.ts';
import type { Database } from '../keyspace/database.ts';
import { KeyMap } from '../keyspace/key-map.ts';
import type { Keyspace } from '../keyspace/keyspace.ts';
import type { TypeId } from '../keyspace/value.ts';
import type { Executor } from './executor.ts';

export const NO_DEADLINE = Number.POSITIVE_INFINITY;

/** It keeps a database's queues well within what a Map can hold. */
const MAX_AWAITED_KEYS = 8_000_000;
const TOO_MANY_KEYS = new CommandError(`ERR at most ${MAX_AWAITED_KEYS} keys of a database can be waited for`);

export interface Wait {
  /** In Unix milliseconds. */
  readonly deadlineMs: number;
  /** Writes the reply for a wait that ends with nothing. Without one, CLIENT UNBLOCK leaves the wait alone. */
  onTimeout?(reply: Reply): void;
  /** Called however the wait ends. */
  onEnd?(): void;
}

export interface KeyWait extends Wait {
  readonly keys: readonly Slice[];
  readonly type: TypeId;
  /** Runs the command again also when a key is deleted or changes its type, so that it can report that. */
  readonly wakesOnLoss?: boolean;
  /** What to run again, if not the arguments as received. */
  readonly args?: Args;
}

export interface Waiter {
  readonly client: Client;
  readonly command: Command;
  readonly args: Args;
  readonly wait: Wait & Partial<Pick<KeyWait, 'type' | 'wakesOnLoss'>>;
  readonly db: Database;
  readonly keyNames: readonly string[];
  readonly deadlineMs: number;
  cancelTimer?(): void;
}

/** The clients that wait for one key, oldest first. */
interface KeyQueue {
  readonly db: Database;
  readonly name: string;
  readonly waiters: Set<Waiter>;
}

export class Blocking {
  readonly waiters = new Map<Client, Waiter>();
  private readonly queues = new Map<Database, KeyMap<KeyQueue>>();
  private readonly ready = new Set<KeyQueue>();
  /** The wait whose command is being run again. If that blocks once more, it keeps its deadline. */
  private retried: Waiter | undefined = undefined;
  /** While there are none, the rest of a queue can be passed over once its key is gone. */
  private wakingOnLossCount = 0;

  constructor(
    private readonly clients: Clients,
    private readonly executor: Executor,
    private readonly keyspace: Keyspace,
  ) {
    clients.closed.add((client) => this.end(client));
    keyspace.context.hooks.replaced.add((db) => {
      for (const [name, queue] of this.queues.get(db)?.entries() ?? []) {
        const record = db.inspect(Slice.of(name));
        if ((record && !db.isOverdue(record)) || this.wakingOnLossCount > 0) this.ready.add(queue);
      }
    });
  }

  /** The waiters of each key that has any. */
  *keyQueues(): Generator<ReadonlySet<Waiter>> {
    for (const queues of this.queues.values()) for (const [, { waiters }] of queues.entries()) yield waiters;
  }

  /** Whether the client's running command is one that had blocked. */
  isRetrying(client: Client): boolean {
    return this.retried?.client === client;
  }

  /** Blocks until one of the keys can serve the command. In a transaction or a script, it times out at once. */
  waitForKeys(call: Call, wait: KeyWait): void {
    if ((this.queues.get(call.db)?.size ?? 0) + wait.keys.length > MAX_AWAITED_KEYS) throw TOO_MANY_KEYS;
    const waiter = this.begin(call, wait, wait.args ?? call.args, [...new Set(wait.keys.map(toText))]);
    if (!waiter) return;
    const { db } = waiter;
    const queues = this.queues.get(db) ?? new KeyMap<KeyQueue>(db.store.hasher);
    for (const name of waiter.keyNames) {
      const queue = queues.getByName(name) ?? { db, name, waiters: new Set() };
      queue.waiters.add(waiter);
      queues.set(name, queue);
    }
    this.queues.set(db, queues);
    if (wait.wakesOnLoss) this.wakingOnLossCount++;
    this.listen(true);
  }

  /** Blocks until `finish` or the deadline. In a transaction or a script, it times out at once. */
  waitFor(call: Call, wait: Wait): void {
    this.begin(call, wait, call.args, []);
  }

  /** Ends a client's wait, if it has one, with the reply that `write` gives. */
  finish(client: Client, write: (reply: Reply) => void): void {
    const waiter = this.end(client);
    if (!waiter) return;
    this.executor.completeBlocked(client, waiter.command, waiter.args, write);
    this.clients.release(client, Hold.Blocked);
  }

  /** Has the commands that wait for a key run again, after a change that the keyspace did not announce. */
  readonly signal = (db: Database, key: Slice): void => {
    const queue = this.queues.get(db)?.get(key);
    if (queue) this.ready.add(queue);
  };

  private begin(call: Call, wait: Wait, args: Args, keyNames: readonly string[]): Waiter | undefined {
    const { client, command, db, reply } = call;
    if (call.isNested || client.wire === undefined || client.isClosed) {
      wait.onTimeout?.(reply);
      wait.onEnd?.();
      return undefined;
    }
    const deadlineMs = this.retried?.client === client ? this.retried.deadlineMs : wait.deadlineMs;
    const waiter: Waiter = { client, command, args: args.copy(), wait, db, keyNames, deadlineMs };
    if (deadlineMs !== NO_DEADLINE) {
      const { clock } = this.keyspace.context;
      waiter.cancelTimer = clock.at(deadlineMs, () => this.finish(client, (reply) => wait.onTimeout?.(reply)));
    }
    this.waiters.set(client, waiter);
    this.clients.hold(client, Hold.Blocked);
    return waiter;
  }

  private end(client: Client): Waiter | undefined {
    const waiter = this.waiters.get(client);
    if (!waiter) return undefined;
    this.waiters.delete(client);
    waiter.cancelTimer?.();
    if (waiter.wait.wakesOnLoss) this.wakingOnLossCount--;
    const queues = this.queues.get(waiter.db);
    for (const name of waiter.keyNames) {
      const waiters = queues?.getByName(name)?.waiters;
      waiters?.delete(waiter);
      if (waiters?.size === 0) queues?.delete(name);
    }
    if (queues?.size === 0) this.queues.delete(waiter.db);
    if (this.queues.size === 0) this.listen(false);
    waiter.wait.onEnd?.();
    return waiter;
  }

  private listen(isOn: boolean): void {
    this.keyspace.context.hooks.changed.toggle(this.signal, isOn);
    this.executor.afterUnit.toggle(this.serveReady, isOn);
    if (!isOn) this.ready.clear();
  }

  /** Serving a client can make more keys ready, and the loop takes those too. */
  private readonly serveReady = (): void => {
    if (this.ready.size === 0 || this.retried) return;
    for (const queue of this.ready) {
      this.ready.delete(queue);
      const key = Slice.of(queue.name);
      // Those that block again join the end of the queue, and must not be tried twice.
      let left = queue.waiters.size;
      for (const waiter of queue.waiters) {
        const type = queue.db.lookUp(key)?.type;
        if (left-- === 0 || (type === undefined && this.wakingOnLossCount === 0)) break;
        if (type === waiter.wait.type || waiter.wait.wakesOnLoss) this.retry(waiter);
      }
    }
  };

  private retry(waiter: Waiter): void {
    const { client, command, args } = waiter;
    this.end(client);
    client.holds &= ~Hold.Blocked;
    this.retried = waiter;
    this.executor.retry(client, command, args);
    this.retried = undefined;
    if (!this.waiters.has(client)) this.clients.release(client, Hold.Blocked);
  }
}
