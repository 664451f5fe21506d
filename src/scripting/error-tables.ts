/** A script sees an error reply as a table, whose field `err` has the text. */
import { LuaError } from './lua/errors.ts';
import { Table } from './lua/table.ts';
import { asString, describe, untilNul, type Value } from './lua/values.ts';

/** Marks an error that the statistics have seen already. */
const COUNTED = 'ignore_error_stats_update';

/** The longest error, status or big number that a script can reply with. */
export const MAX_LINE_LENGTH = 1024 ** 2;

/** The message starts with the error's code. One that is a single word is given the code ERR. */
export function errorTable(message: string, isCounted = false): Table {
  const line = untilNul(message);
  const space = line.indexOf(' ');
  const detail = line.slice(space + 1).replace(/^[\r\n]+|(?<![\r\n])[\r\n]+$/g, '');
  const table = new Table();
  table.set('err', `${space < 0 ? 'ERR' : line.slice(0, space)} ${detail}`);
  if (isCounted) table.set(COUNTED, true);
  return table;
}

/** What the functions of `redis` throw. */
export function apiError(complaint: string): LuaError {
  return new LuaError(errorTable(`ERR ${complaint}`));
}

export function isCounted(error: Value): boolean {
  return error instanceof Table && error.get(COUNTED) === true;
}

/** The error reply for any value that a script can throw. */
export function errorText(error: Value): string {
  const text = error instanceof Table ? asString(error.get('err')) : `ERR ${describe(error)}`;
  return untilNul(text ?? 'ERR unknown error').slice(0, MAX_LINE_LENGTH);
}
