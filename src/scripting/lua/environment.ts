import type { Table } from './table.ts';

/** The globals of a chunk. */
export interface Environment {
  readonly globals: Table;
  /**
   * A read-only table whose functions and read-only tables are the globals of those names whenever `isSettled` is true.
   * The compiler looks those up once and for all.
   */
  readonly settled: Table;
  isSettled: boolean;
}

/** For globals that are read-only from the start. */
export function settledEnvironment(globals: Table): Environment {
  return { globals, settled: globals, isSettled: true };
}
