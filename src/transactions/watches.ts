/**
 * WATCH.
 *
 * A watch remembers whether its key was alive, and any change breaks it unless the key is dead both before and after.
 * So a key that was overdue when it was watched can be expired, flushed or swapped away without aborting anything,
 * and one that falls due while watched aborts EXEC even if nothing has removed it yet.
 */
import { Slice } from '../bytes/slice.ts';
import type { Client } from '../core/clients/client.ts';
import type { KeyspaceContext } from '../core/keyspace/context.ts';
import type { Database } from '../core/keyspace/database.ts';
import { KeyMap } from '../core/keyspace/key-map.ts';
import { KeyRecord } from '../core/keyspace/key-record.ts';
import { NULL } from '../core/memory/ref.ts';

const WATCH_OVERHEAD_BYTES = 160;

interface Watch {
  readonly client: Client;
  readonly db: Database;
  readonly name: string;
  readonly wasAlive: boolean;
}

export class Watches {
  private readonly byClient = new Map<Client, Watch[]>();
  private readonly byKey = new Map<Database, KeyMap<Map<Client, Watch>>>();
  /** Clients whose EXEC will fail. They need watch nothing more. */
  private readonly broken = new Set<Client>();
  private readonly record: KeyRecord;

  constructor(private readonly context: KeyspaceContext) {
    this.record = new KeyRecord(context.store);
    context.hooks.replaced.add((db) => {
      for (const [name] of this.byKey.get(db)?.entries() ?? []) this.touch(db, Slice.of(name));
    });
  }

  get clientCount(): number {
    return this.byClient.size;
  }

  get keyCount(): number {
    return [...this.byKey.values()].reduce((sum, keys) => sum + keys.size, 0);
  }

  keyCountIn(db: Database): number {
    return this.byKey.get(db)?.size ?? 0;
  }

  countOf(client: Client): number {
    return this.byClient.get(client)?.length ?? 0;
  }

  isBroken(client: Client): boolean {
    return this.broken.has(client);
  }

  /** Whether every key that the client watches is as it was. */
  areIntact(client: Client): boolean {
    const hasExpired = ({ db, name, wasAlive }: Watch): boolean => wasAlive && !this.isAlive(db, Slice.of(name));
    return !this.broken.has(client) && !this.byClient.get(client)?.some(hasExpired);
  }

  add(client: Client, name: string): void {
    const { db } = client;
    const keys = this.byKey.get(db) ?? new KeyMap(db.store.hasher);
    const watchers = keys.getByName(name) ?? new Map<Client, Watch>();
    if (this.broken.has(client) || watchers.has(client)) return;
    const watch = { client, db, name, wasAlive: this.isAlive(db, Slice.of(name)) };
    keys.set(name, watchers.set(client, watch));
    this.byKey.set(db, keys);
    const watches = this.byClient.get(client) ?? [];
    watches.push(watch);
    this.byClient.set(client, watches);
    client.stateBytes += WATCH_OVERHEAD_BYTES + name.length;
    this.context.hooks.changed.add(this.touch);
  }

  clear(client: Client): void {
    this.broken.delete(client);
    const watches = this.byClient.get(client);
    if (!watches) return;
    for (const { db, name } of watches) {
      const keys = this.byKey.get(db);
      const watchers = keys?.getByName(name);
      watchers?.delete(client);
      if (watchers?.size === 0) keys?.delete(name);
      client.stateBytes -= WATCH_OVERHEAD_BYTES + name.length;
    }
    this.byClient.delete(client);
    if (this.byClient.size === 0) this.context.hooks.changed.remove(this.touch);
  }

  private readonly touch = (db: Database, key: Slice): void => {
    const watchers = this.byKey.get(db)?.get(key);
    if (!watchers) return;
    for (const { client, wasAlive } of watchers.values()) {
      if (!wasAlive && !this.isAlive(db, key)) continue;
      this.clear(client);
      this.broken.add(client);
    }
  };

  /** An ordinary look-up would expire the key, which must not happen in the middle of another change. */
  private isAlive(db: Database, key: Slice): boolean {
    const ref = db.data.keys.find(key);
    return ref !== NULL && !db.isOverdue(this.record.open(ref));
  }
}
