import type { Slice } from '../../bytes/slice.ts';
import { NameTable } from '../structures/name-table.ts';
import type { KeyspaceContext } from './context.ts';
import type { Database } from './database.ts';

/** A NameTable for each database, for features that follow some keys and are asked about every change. */
export class FollowedKeys {
  /** How many keys are followed, in all databases. */
  size = 0;
  private readonly tables = new Map<Database, NameTable>();

  constructor(private readonly context: KeyspaceContext) {
    context.sideTables.push(() => this.tables.values());
  }

  /** For reading. It is undefined if no key of the database was ever followed. */
  in(db: Database): NameTable | undefined {
    return this.tables.get(db);
  }

  add(db: Database, key: Slice, id: number): void {
    const table = this.tables.get(db) ?? this.create(db);
    const sizeBefore = table.size;
    table.add(key, id);
    this.size += table.size - sizeBefore;
  }

  remove(db: Database, key: Slice, id: number): void {
    const table = this.tables.get(db);
    if (table === undefined) return;
    const sizeBefore = table.size;
    table.remove(key, id);
    this.size += table.size - sizeBefore;
  }

  private create(db: Database): NameTable {
    const table = new NameTable(this.context.store);
    this.tables.set(db, table);
    return table;
  }
}
