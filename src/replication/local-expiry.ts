import type { Slice } from '../bytes/slice.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import type { Compactable } from '../core/memory/ref.ts';
import { NameTable } from '../core/structures/name-table.ts';
import type { Replication } from './replication.ts';

const KEYS_PER_TICK = 2000;
/** A NameTable is here a plain set of keys. */
const NOTED = 1;

interface NotedKeys {
  readonly table: NameTable;
  cursor: number;
}

/** Expires the keys that a writable replica's own clients have written. No master will ever delete those. */
export class LocalExpiry {
  private readonly byDatabase = new Map<Database, NotedKeys>();

  constructor(
    private readonly core: Pick<Core, 'config' | 'cron' | 'executor' | 'keyspace' | 'pause'>,
    replication: Replication,
  ) {
    const { config, cron, keyspace } = core;
    const listen = (): void => {
      const isReplica = replication.master !== undefined;
      keyspace.context.hooks.changed.toggle(this.note, isReplica && !config.get('replica-read-only'));
      if (!isReplica) for (const db of this.byDatabase.keys()) this.forget(db);
    };
    replication.roleChanged.add(listen);
    config.follow(['replica-read-only'], listen);
    keyspace.context.hooks.replaced.add((db) => this.forget(db));
    keyspace.context.sideTables.push(() => this.tables());
    cron.eachTick(() => this.expireSome());
  }

  get size(): number {
    return [...this.byDatabase.values()].reduce((sum, { table }) => sum + table.size, 0);
  }

  private readonly note = (db: Database, key: Slice): void => {
    const client = this.core.executor.currentClient;
    if (!client || client.flags & (ClientFlag.Master | ClientFlag.Loader) || !db.inspect(key)?.hasExpiry) return;
    const noted = this.byDatabase.get(db) ?? { table: new NameTable(db.store), cursor: 0 };
    this.byDatabase.set(db, noted);
    noted.table.add(key, NOTED);
  };

  private forget(db: Database): void {
    const noted = this.byDatabase.get(db);
    if (noted) db.context.reclaimer.add(noted.table);
    this.byDatabase.delete(db);
  }

  /** A table may be forgotten between two steps of compaction. */
  private tables(): Compactable[] {
    return Array.from(this.byDatabase.keys(), (db) => ({
      compact: (cursor, relocate) => this.byDatabase.get(db)?.table.compact(cursor, relocate) ?? 0,
    }));
  }

  private expireSome(): void {
    const { keyspace, pause } = this.core;
    if (pause.isOn || !keyspace.context.isActiveExpiryEnabled) return;
    for (const [db, noted] of this.byDatabase) {
      const keys: Slice[] = [];
      noted.cursor = noted.table.scan(noted.cursor, KEYS_PER_TICK, (key) => keys.push(key.copy()));
      for (const key of keys) if (!db.lookUp(key, true)?.hasExpiry) noted.table.delete(key);
    }
  }
}
