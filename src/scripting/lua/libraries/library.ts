import { Table } from '../table.ts';
import type { LuaFunction, Value } from '../values.ts';

/** The members of a library, by name. */
export type Library = Readonly<Record<string, LuaFunction | Exclude<Value, LuaFunction>>>;

/** Makes a table read-only, with its metatable and all the tables that it holds. */
export function freeze(table: Table): Table {
  if (table.isReadOnly) return table;
  table.isReadOnly = true;
  if (table.metatable) freeze(table.metatable);
  table.walk((_, value) => {
    if (value instanceof Table) freeze(value);
  });
  return table;
}
