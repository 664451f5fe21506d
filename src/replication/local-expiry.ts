import { Slice } from '../bytes/slice.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import type { Replication } from './replication.ts';

const KEYS_PER_TICK = 2000;
/** In one database. It keeps them well within what a Set can hold; any more expire only when they are written to. */
const MAX_KEYS = 8_000_000;

/** Expires the keys that a writable replica's own clients have written. No master will ever delete those. */
export class LocalExpiry {
  private readonly names = new Map<Database, Set<string>>();

  constructor(
    private readonly core: Pick<Core, 'config' | 'cron' | 'executor' | 'keyspace' | 'pause'>,
    replication: Replication,
  ) {
    const { config, cron, keyspace } = core;
    const listen = (): void => {
      const isReplica = replication.master !== undefined;
      keyspace.context.hooks.changed.toggle(this.note, isReplica && !config.get('replica-read-only'));
      if (!isReplica) this.names.clear();
    };
    replication.roleChanged.add(listen);
    config.follow(['replica-read-only'], listen);
    keyspace.context.hooks.replaced.add((db) => this.names.delete(db));
    cron.eachTick(() => this.expireSome());
  }

  get size(): number {
    return [...this.names.values()].reduce((sum, { size }) => sum + size, 0);
  }

  private readonly note = (db: Database, key: Slice): void => {
    const client = this.core.executor.currentClient;
    if (!client || client.flags & (ClientFlag.Master | ClientFlag.Loader) || !db.inspect(key)?.hasExpiry) return;
    const names = this.names.get(db) ?? new Set();
    if (names.size < MAX_KEYS) this.names.set(db, names.add(key.toString()));
  };

  /** A key that is not due goes to the back of the queue. */
  private expireSome(): void {
    const { keyspace, pause } = this.core;
    if (pause.isOn || !keyspace.context.isActiveExpiryEnabled) return;
    for (const [db, names] of this.names) {
      let left = Math.min(names.size, KEYS_PER_TICK);
      for (const name of names) {
        if (left-- === 0) break;
        names.delete(name);
        if (db.lookUp(Slice.of(name), true)?.hasExpiry) names.add(name);
      }
    }
  }
}
