import type { Coroutine, Frame, Suspension } from './coroutines.ts';
import { identityOf } from './hashing.ts';
import { chargeReading } from './meter.ts';
import { formatNumber, parseNumber } from './number-text.ts';
import { Table } from './table.ts';

/** Nil is undefined, a string is latin1, and null is the only userdata there is: `cjson.null`. */
export type Value = undefined | null | boolean | number | string | Table | LuaFunction | Coroutine;

/** One result is returned as it is, and any other number of them as an array, which no Lua value is. */
export type Results = Value | Value[];

export interface LuaFunction {
  (...args: Value[]): Results;
  /** Starts the same call in a form that can be suspended. Only functions that may run in a coroutine have it. */
  body?: (...args: Value[]) => Frame | Suspension;
}

/** No results. It is shared, so nothing may change it. */
export const NOTHING: Value[] = [];

export function typeName(value: Value): string {
  if (value === undefined) return 'nil';
  if (typeof value !== 'object') return typeof value;
  if (value === null) return 'userdata';
  return value instanceof Table ? 'table' : 'thread';
}

export function isTruthy(value: Value): boolean {
  return value !== undefined && value !== false;
}

/** A number, or a string that reads as one. */
export function asNumber(value: Value): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? parseNumber(value) : undefined;
}

/** A string, or the text of a number. */
export function asString(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? formatNumber(value) : undefined;
}

/** What `tostring` gives when no metatable has a say. */
export function describe(value: Value): string {
  if (value === undefined) return 'nil';
  if (value === null) return 'userdata: (nil)';
  if (typeof value !== 'object' && typeof value !== 'function') return asString(value) ?? String(value);
  return `${typeName(value)}: 0x${identityOf(value).toString(16).padStart(12, '0')}`;
}

/** Much of Lua is C, and sees a string only up to its first NUL. */
export function untilNul(text: string): string {
  chargeReading(text.length);
  const end = text.indexOf('\0');
  return end < 0 ? text : text.slice(0, end);
}
