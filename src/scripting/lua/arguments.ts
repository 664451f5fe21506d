/** Reads the arguments of a library function. Positions count from 1, as in the messages. */
import { argumentError, type LuaError, libraryError } from './errors.ts';
import { chargeAccess } from './meter.ts';
import { truncate } from './number-text.ts';
import { Table } from './table.ts';
import { asNumber, asString, type LuaFunction, typeName, type Value } from './values.ts';

export type Arguments = readonly Value[];

/** How many values a library function can hold, its arguments included. */
export const MAX_HELD_VALUES = 8000;

export function checkRoom(valueCount: number, complaint: string): void {
  if (valueCount > MAX_HELD_VALUES) throw libraryError(`stack overflow (${complaint})`);
}

export function wrongType(args: Arguments, position: number, expected: string): LuaError {
  const found = position > args.length ? 'no value' : typeName(args[position - 1]);
  return argumentError(position, `${expected} expected, got ${found}`);
}

export function valueAt(args: Arguments, position: number): Value {
  if (position > args.length) throw argumentError(position, 'value expected');
  return args[position - 1];
}

export function tableAt(args: Arguments, position: number): Table {
  const value = args[position - 1];
  if (value instanceof Table) return value;
  throw wrongType(args, position, 'table');
}

export function functionAt(args: Arguments, position: number): LuaFunction {
  const value = args[position - 1];
  if (typeof value === 'function') return value;
  throw wrongType(args, position, 'function');
}

/** With a fallback, the argument is optional. */
export function stringAt(args: Arguments, position: number, fallback?: string): string {
  const value = args[position - 1];
  const text = value === undefined ? fallback : asString(value);
  if (text === undefined) throw wrongType(args, position, 'string');
  chargeAccess(text);
  return text;
}

export function numberAt(args: Arguments, position: number, fallback?: number): number {
  const value = args[position - 1];
  const number = value === undefined ? fallback : asNumber(value);
  if (number === undefined) throw wrongType(args, position, 'number');
  return number;
}

/** As a C `long`. */
export function longAt(args: Arguments, position: number, fallback?: number): number {
  const number = numberAt(args, position, fallback);
  return (number | 0) === number ? number | 0 : truncate(number);
}

/** As a C `int`, which keeps the low 32 bits. */
export function intAt(args: Arguments, position: number, fallback?: number): number {
  return longAt(args, position, fallback) | 0;
}

export function choiceAt(args: Arguments, position: number, choices: readonly string[], fallback?: string): string {
  const choice = stringAt(args, position, fallback);
  if (!choices.includes(choice)) throw argumentError(position, `invalid option '${choice}'`);
  return choice;
}
