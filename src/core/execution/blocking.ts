/**
 * Clients whose command is waiting.
 *
 * A command that waits for keys is simply run again when one of them has changed and holds the right type. That
 * happens after the command or transaction that made the change, for one client after another in the order in which
 * they began to wait. It needs no second code path: whatever the command does, replies and propagates, it does then.
 */

import type { Slice } from '../../bytes/slice.ts';
import { type Client, Hold } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import type { Args } from '../command/args.ts';
import { checkNames } from '../command/args.ts';
import type { Call } from '../command/call.ts';
import type { Command } from '../command/command.ts';
import type { Reply } from '../command/reply.ts';
import { SteadyMap } from '../common/steady-map.ts';
import type { Database } from '../keyspace/database.ts';
import { FollowedKeys } from '../keyspace/followed-keys.ts';
import type { Keyspace } from '../keyspace/keyspace.ts';
import type { TypeId } from '../keyspace/value.ts';
import { NameList } from '../structures/name-list.ts';
import type { NameTable } from '../structures/name-table.ts';
import { NO_ID, nameCostOf } from '../structures/name-table.ts';
import type { Executor } from './executor.ts';

export const NO_DEADLINE = Number.POSITIVE_INFINITY;

/** What a waiting command takes on the heap, and each of its arguments beside its bytes. */
const WAITER_BYTES = 512;
const ARGUMENT_BYTES = 64;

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
  /** True if the change to this key would only block it again. It then keeps its place, at far less cost. It may edit. */
  staysBlocked?(key: Slice): boolean;
}

export interface Waiter {
  /** Waiters are numbered as they come, so the ids that a key has are its queue. */
  readonly id: number;
  readonly client: Client;
  readonly command: Command;
  readonly args: Args;
  readonly wait: Wait & Partial<Pick<KeyWait, 'type' | 'wakesOnLoss' | 'staysBlocked'>>;
  readonly db: Database;
  readonly keys: NameList;
  readonly deadlineMs: number;
  readonly heapBytes: number;
  cancelTimer: (() => void) | undefined;
}

export class Blocking {
  readonly waiters = new SteadyMap<Client, Waiter>();
  readonly queues: FollowedKeys;
  /** The same, with only the waiters that wake on the loss of a key. */
  readonly lossQueues: FollowedKeys;
  /** How many waiters have a deadline. */
  timedCount = 0;
  private readonly byId = new Map<number, Waiter>();
  private lastId = NO_ID;
  /** The keys whose queues are to be served, by their database's number and their name. */
  private readonly ready = new Map<string, { readonly db: Database; readonly key: Slice }>();
  /** The wait whose command is being run again. If that blocks once more, it keeps its deadline. */
  private retried: Waiter | undefined = undefined;

  constructor(
    private readonly clients: Clients,
    private readonly executor: Executor,
    private readonly keyspace: Keyspace,
  ) {
    const { context } = keyspace;
    this.queues = new FollowedKeys(context);
    this.lossQueues = new FollowedKeys(context);
    context.sideTables.push(() => Array.from(this.byId.values(), ({ keys }) => keys));
    clients.closed.add((client) => this.end(client));
    context.hooks.replaced.add((db) =>
      this.queues.in(db)?.forEach((key) => {
        const record = db.inspect(key);
        if ((record !== undefined && !db.isOverdue(record)) || this.lossQueues.in(db)?.has(key)) this.signal(db, key);
      }),
    );
  }

  /** Whether the client's running command is one that had blocked. */
  isRetrying(client: Client): boolean {
    return this.retried?.client === client;
  }

  /** Blocks until one of the keys can serve the command. In a transaction or a script, it times out at once. */
  waitForKeys(call: Call, wait: KeyWait): void {
    checkNames(wait.keys);
    const waiter = this.begin(call, wait, wait.args ?? call.args);
    if (waiter === undefined) return;
    try {
      this.enqueue(waiter, wait.keys);
    } catch (error) {
      this.end(waiter.client);
      waiter.client.holds &= ~Hold.Blocked;
      throw error;
    }
  }

  /** False where a wait would time out at once. */
  canWait({ client, isNested }: Call): boolean {
    return !isNested && client.socket !== undefined && !client.isClosed;
  }

  /** Blocks until `finish` or the deadline. In a transaction or a script, it times out at once. */
  waitFor(call: Call, wait: Wait): void {
    this.begin(call, wait, call.args);
  }

  /** Ends a client's wait, if it has one, with the reply that `write` gives. */
  finish(client: Client, write: (reply: Reply) => void): void {
    const waiter = this.end(client);
    if (waiter === undefined) return;
    this.executor.completeBlocked(client, waiter.command, waiter.args, write);
    this.clients.release(client, Hold.Blocked);
  }

  /** Has the commands that wait for a key run again, after a change that the keyspace did not announce. */
  readonly signal = (db: Database, key: Slice): void => {
    if (this.queues.in(db)?.has(key)) this.ready.set(`${db.index} ${key.toString()}`, { db, key: key.copy() });
  };

  private begin(call: Call, wait: Wait, received: Args): Waiter | undefined {
    const { client, command, db, reply } = call;
    if (!this.canWait(call)) {
      wait.onTimeout?.(reply);
      wait.onEnd?.();
      return undefined;
    }
    const { clock, store } = this.keyspace.context;
    const deadlineMs = this.retried?.client === client ? this.retried.deadlineMs : wait.deadlineMs;
    const args = received.copy();
    const heapBytes = args.range(0).reduce((sum, { length }) => sum + ARGUMENT_BYTES + length, WAITER_BYTES);
    const keys = new NameList(store.arena);
    const id = ++this.lastId;
    const waiter: Waiter = { id, client, command, args, wait, db, keys, deadlineMs, heapBytes, cancelTimer: undefined };
    if (deadlineMs !== NO_DEADLINE) {
      waiter.cancelTimer = clock.at(deadlineMs, () => this.finish(client, (reply) => wait.onTimeout?.(reply)));
      this.timedCount++;
    }
    client.stateBytes += heapBytes;
    this.waiters.set(client, waiter);
    this.clients.hold(client, Hold.Blocked);
    return waiter;
  }

  private enqueue(waiter: Waiter, keys: readonly Slice[]): void {
    const { id, client, db, wait } = waiter;
    if (this.byId.set(id, waiter).size === 1) this.listen(true);
    for (const key of keys) {
      waiter.keys.push(key);
      client.nameBytes += nameCostOf(key);
      this.queues.add(db, key, id);
      if (wait.wakesOnLoss) this.lossQueues.add(db, key, id);
    }
  }

  private end(client: Client): Waiter | undefined {
    const waiter = this.waiters.get(client);
    if (waiter === undefined) return undefined;
    const { id, db, wait } = waiter;
    this.waiters.delete(client);
    client.stateBytes -= waiter.heapBytes;
    waiter.cancelTimer?.();
    if (waiter.deadlineMs !== NO_DEADLINE) this.timedCount--;
    waiter.keys.drain((key) => {
      client.nameBytes -= nameCostOf(key);
      this.queues.remove(db, key, id);
      if (wait.wakesOnLoss) this.lossQueues.remove(db, key, id);
    });
    if (this.byId.delete(id) && this.byId.size === 0) this.listen(false);
    wait.onEnd?.();
    return waiter;
  }

  private listen(isOn: boolean): void {
    this.keyspace.context.hooks.changed.toggle(this.signal, isOn);
    this.executor.afterUnit.toggle(this.serveReady, isOn);
    if (!isOn) this.ready.clear();
  }

  /** Serving a client can make more keys ready, and the loop takes those too. */
  private readonly serveReady = (): void => {
    if (this.ready.size === 0 || this.retried !== undefined) return;
    for (const [name, { db, key }] of this.ready) {
      this.ready.delete(name);
      this.serve(db, key);
      db.context.edits.close();
    }
  };

  private serve(db: Database, key: Slice): void {
    const queues = this.queues.in(db) as NameTable;
    // Those that block again join the end of the queue, and must not be tried twice.
    const { lastId } = this;
    for (let id = queues.idAfter(key, NO_ID); id !== NO_ID && id <= lastId; id = queues.idAfter(key, id)) {
      const type = db.lookUp(key)?.type;
      if (type === undefined && !this.lossQueues.in(db)?.has(key)) return;
      // If the key has just expired, telling of that may have closed the client.
      const waiter = this.byId.get(id);
      if (waiter === undefined) continue;
      const { wait } = waiter;
      if (type === wait.type ? !wait.staysBlocked?.(key) : wait.wakesOnLoss) this.retry(waiter);
    }
  }

  private retry(waiter: Waiter): void {
    const { client, command, args } = waiter;
    waiter.db.context.edits.close();
    this.end(client);
    client.holds &= ~Hold.Blocked;
    this.retried = waiter;
    this.executor.retry(client, command, args);
    this.retried = undefined;
    if (!this.waiters.has(client)) this.clients.release(client, Hold.Blocked);
  }
}
