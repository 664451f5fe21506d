import type { KeyspaceContext } from './context.ts';
import { Database } from './database.ts';
import { Dataset } from './dataset.ts';
import type { IndexKind } from './dataset-index.ts';
import type { DeletionCommands } from './deletion.ts';

/** All the databases. */
export class Keyspace {
  readonly databases: readonly Database[];
  readonly deletionCommands: DeletionCommands = { expire: 'DEL', eviction: 'DEL', 'server-del': 'DEL' };

  constructor(
    readonly context: KeyspaceContext,
    databaseCount: number,
  ) {
    this.databases = Array.from({ length: databaseCount }, (_, index) => new Database(index, context));
  }

  /** Gives every dataset, present and to come, an index of this kind. It is not told of the keys that exist. */
  addIndex(kind: IndexKind): void {
    this.context.indexKinds.push(kind);
    for (const db of this.databases) db.data.addIndex(kind);
  }

  /** Empties one database, or all. The memory is freed before this returns, unless `inBackground`. */
  flush(only: Database | undefined, inBackground: boolean): void {
    const { context } = this;
    for (const db of only !== undefined ? [only] : this.databases) {
      const former = db.data;
      if (former.keys.size === 0 && !former.indexes.some((index) => index.hasOwnData)) continue;
      context.changeCount += former.keys.size;
      db.data = new Dataset(context);
      context.hooks.replaced.emit(db, former);
      context.reclaimer.add(former);
    }
    context.hooks.flushed.emit(only);
    if (!inBackground) context.reclaimer.work();
  }

  swap(first: Database, second: Database): void {
    [first.data, second.data] = [second.data, first.data];
    this.context.changeCount++;
    if (first === second) return;
    this.context.hooks.replaced.emit(first, second.data);
    this.context.hooks.replaced.emit(second, first.data);
  }
}
