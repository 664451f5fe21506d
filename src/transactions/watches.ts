/**
 * WATCH.
 *
 * A watch remembers whether its key was alive, and any change breaks it unless the key is dead both before and after.
 * So a key that was overdue when it was watched can be expired, flushed or swapped away without aborting anything,
 * and one that falls due while watched aborts EXEC even if nothing has removed it yet.
 */

import type { Slice } from '../bytes/slice.ts';
import type { Client } from '../core/clients/client.ts';
import { SteadyMap } from '../core/common/steady-map.ts';
import type { Database } from '../core/keyspace/database.ts';
import { FollowedKeys } from '../core/keyspace/followed-keys.ts';
import { KeyRecord } from '../core/keyspace/key-record.ts';
import type { Keyspace } from '../core/keyspace/keyspace.ts';
import { NULL } from '../core/memory/ref.ts';
import { NameList } from '../core/structures/name-list.ts';
import { nameCostOf } from '../core/structures/name-table.ts';

/** What a client that watches anything takes on the heap. */
const WATCHER_BYTES = 256;
/** The lowest bit of a watch's id and of its tag. Above it stands the client's id, or the database's number. */
const WAS_ALIVE = 1;

interface Watcher {
  readonly client: Client;
  readonly keys: NameList;
  /** Its EXEC will fail, so it need watch nothing more. */
  isBroken: boolean;
}

export class Watches {
  /** How many clients watch a key. */
  clientCount = 0;
  private readonly byId = new SteadyMap<number, Watcher>();
  private readonly byKey: FollowedKeys;
  private readonly record: KeyRecord;

  constructor(private readonly keyspace: Keyspace) {
    const { context } = keyspace;
    this.record = new KeyRecord(context.store);
    this.byKey = new FollowedKeys(context);
    context.sideTables.push(() => Array.from(this.byId.values(), ({ keys }) => keys));
    context.hooks.replaced.add((db) => {
      const touched = new Set<Watcher>();
      this.byKey.in(db)?.forEach((key) => {
        for (const watcher of this.watchersTouchedBy(db, key)) touched.add(watcher);
      });
      for (const watcher of touched) this.breakOff(watcher);
    });
  }

  get keyCount(): number {
    return this.byKey.size;
  }

  countOf(client: Client): number {
    return this.byId.get(client.id)?.keys.size ?? 0;
  }

  isBroken(client: Client): boolean {
    return this.byId.get(client.id)?.isBroken ?? false;
  }

  /** Whether every key that the client watches is as it was. */
  areIntact(client: Client): boolean {
    const watcher = this.byId.get(client.id);
    if (watcher === undefined) return true;
    const hasExpired = (key: Slice, tag: number): boolean =>
      (tag & WAS_ALIVE) !== 0 && !this.isAlive(this.keyspace.databases[tag >> 1], key);
    return !watcher.isBroken && !watcher.keys.some(hasExpired);
  }

  add(client: Client, key: Slice): void {
    const { db, id } = client;
    const watcher = this.byId.get(id) ?? this.admit(client);
    const table = this.byKey.in(db);
    if (watcher.isBroken || table?.holds(key, 2 * id) || table?.holds(key, 2 * id + WAS_ALIVE)) return;
    const life = this.isAlive(db, key) ? WAS_ALIVE : 0;
    watcher.keys.push(key, 2 * db.index + life);
    client.nameBytes += nameCostOf(key);
    if (watcher.keys.size === 1 && this.clientCount++ === 0) this.keyspace.context.hooks.changed.add(this.touch);
    this.byKey.add(db, key, 2 * id + life);
  }

  clear(client: Client): void {
    const watcher = this.byId.get(client.id);
    if (watcher === undefined) return;
    this.breakOff(watcher);
    this.byId.delete(client.id);
    client.stateBytes -= WATCHER_BYTES;
  }

  private admit(client: Client): Watcher {
    const watcher = { client, keys: new NameList(this.keyspace.context.store.arena), isBroken: false };
    this.byId.set(client.id, watcher);
    client.stateBytes += WATCHER_BYTES;
    return watcher;
  }

  private breakOff(watcher: Watcher): void {
    const { client, keys } = watcher;
    const { databases, context } = this.keyspace;
    watcher.isBroken = true;
    if (keys.size === 0) return;
    keys.drain((key, tag) => {
      this.byKey.remove(databases[tag >> 1], key, 2 * client.id + (tag & WAS_ALIVE));
      client.nameBytes -= nameCostOf(key);
    });
    if (--this.clientCount === 0) context.hooks.changed.remove(this.touch);
  }

  private readonly touch = (db: Database, key: Slice): void => {
    if (this.byKey.in(db)?.has(key)) for (const watcher of this.watchersTouchedBy(db, key)) this.breakOff(watcher);
  };

  private watchersTouchedBy(db: Database, key: Slice): Watcher[] {
    const isAlive = this.isAlive(db, key);
    const ids = this.byKey.in(db)?.idsOf(key) ?? [];
    return ids
      .filter((id) => isAlive || id % 2 === WAS_ALIVE)
      .map((id) => this.byId.get(Math.floor(id / 2)) as Watcher);
  }

  /** An ordinary look-up would expire the key, which must not happen in the middle of another change. */
  private isAlive(db: Database, key: Slice): boolean {
    const ref = db.data.keys.find(key);
    return ref !== NULL && !db.isOverdue(this.record.open(ref));
  }
}
