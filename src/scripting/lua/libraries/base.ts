import { objectBytes } from '../../../bytes/process-memory.ts';
import {
  type Arguments,
  choiceAt,
  functionAt,
  intAt,
  MAX_HELD_VALUES,
  numberAt,
  stringAt,
  tableAt,
  valueAt,
} from '../arguments.ts';
import { callBack, protectedCall } from '../calls.ts';
import { compile, Role } from '../compiler/compile.ts';
import { settledEnvironment } from '../environment.ts';
import { argumentError, LuaError, libraryError } from '../errors.ts';
import { nextEntry, nextItem } from '../iterators.ts';
import { chargeAccess, spend, TextBuilder } from '../meter.ts';
import { endsAt, skipSpace } from '../number-text.ts';
import { areSame, checkWritable, metamethod, metatableOf } from '../operators.ts';
import { Table } from '../table.ts';
import { asNumber, asString, describe, isTruthy, type Results, typeName, untilNul, type Value } from '../values.ts';
import type { Library } from './library.ts';

const UINT64_MAX = 2n ** 64n - 1n;
const DEFAULT_COLLECTOR_SETTING = 200;

export function toText(value: Value): Value {
  const handler = value instanceof Table ? metamethod(value, '__tostring') : undefined;
  return handler === undefined ? describe(value) : callBack(handler, value);
}

/** C's `strtoul`: a negative number wraps around, and one that is too large saturates. */
function parseInBase(text: string, base: number): number | undefined {
  const start = skipSpace(text, 0);
  const [numeral, sign, digits] = /^([+-]?)([\da-z]*)/i.exec(text.slice(start)) as RegExpExecArray;
  if (digits === '' || !endsAt(text, start + numeral.length)) return undefined;
  let value = 0n;
  for (const character of base === 16 ? digits.replace(/^0x(?=.)/i, '') : digits) {
    const digit = Number.parseInt(character, base);
    if (Number.isNaN(digit)) return undefined;
    if (value <= UINT64_MAX) value = value * BigInt(base) + BigInt(digit);
  }
  return Number(value > UINT64_MAX ? UINT64_MAX : BigInt.asUintN(64, sign === '-' ? -value : value));
}

function tonumber(...args: Arguments): Value {
  const base = args.length < 2 ? 10 : intAt(args, 2, 10);
  if (base === 10) return asNumber(valueAt(args, 1));
  const text = stringAt(args, 1);
  if (base < 2 || base > 36) throw argumentError(2, 'base out of range');
  spend(text.length);
  return parseInBase(text, base);
}

function setmetatable(...args: Arguments): Value {
  const table = tableAt(args, 1);
  const metatable = args[1];
  if (args.length < 2 || !(metatable === undefined || metatable instanceof Table)) {
    throw argumentError(2, 'nil or table expected');
  }
  if (metamethod(table, '__metatable') !== undefined) throw libraryError('cannot change a protected metatable');
  checkWritable(table);
  table.metatable = metatable;
  return table;
}

function unpack(...args: Arguments): Results {
  const table = tableAt(args, 1);
  const from = intAt(args, 2, 1);
  const to = intAt(args, 3, table.length);
  if (to - from + 1 + args.length > MAX_HELD_VALUES) throw libraryError('too many results to unpack');
  const values: Value[] = [];
  for (let index = from; index <= to; index++) values.push(table.get(index));
  spend(values.length >> 3);
  return values;
}

function select(...args: Arguments): Results {
  if (typeof args[0] === 'string' && stringAt(args, 1).startsWith('#')) return args.length - 1;
  const wanted = intAt(args, 1);
  const start = wanted < 0 ? args.length + wanted : wanted;
  if (start < 1) throw argumentError(1, 'index out of range');
  return args.slice(start);
}

/** Calls the first argument with the others. `present` chooses what the script is given for an error. */
export function pcallWith(present: (error: Value) => Value): (...args: Arguments) => Results {
  return (...args) => {
    const outcome = protectedCall(args[0], args.slice(1));
    return outcome instanceof LuaError ? [false, present(outcome.value)] : [true, ...outcome];
  };
}

/** The handler runs once the stack has unwound. With no debug library, a script cannot tell. */
function xpcall(...args: Arguments): Results {
  const handler = valueAt(args, 2);
  const outcome = protectedCall(args[0], []);
  if (!(outcome instanceof LuaError)) return [true, ...outcome];
  const handled = typeof handler === 'function' ? protectedCall(handler, [outcome.value]) : undefined;
  return [false, Array.isArray(handled) ? handled[0] : 'error in error handling'];
}

function error(...args: Arguments): never {
  const level = intAt(args, 2, 1);
  const message = asString(args[0]);
  chargeAccess(message ?? '');
  throw message !== undefined && level > 0 ? libraryError(message, level) : new LuaError(args[0]);
}

function readPieces(reader: Value): string {
  const source = new TextBuilder();
  for (let piece = callBack(reader); piece !== undefined && piece !== ''; piece = callBack(reader)) {
    const text = asString(piece);
    if (text === undefined) throw libraryError('reader function must return a string');
    source.add(text);
  }
  return source.finish();
}

/** The garbage is V8's to collect, so this can only report. */
function collectgarbage(...args: Arguments): Value {
  const action = choiceAt(
    args,
    1,
    ['stop', 'restart', 'collect', 'count', 'step', 'setpause', 'setstepmul'],
    'collect',
  );
  numberAt(args, 2, 0);
  if (action === 'count') return objectBytes() / 1024;
  if (action === 'step') return true;
  return action.startsWith('set') ? DEFAULT_COLLECTOR_SETTING : 0;
}

/** The functions that are globals themselves. */
export function baseLibrary(globals: Table): Library {
  function load(source: string, name: string): Results {
    const compiled = compile(source, name, settledEnvironment(globals), Role.Loaded);
    return typeof compiled === 'string' ? [undefined, compiled] : compiled.main;
  }

  return {
    ...{ _G: globals, _VERSION: 'Lua 5.1' },
    ...{ tonumber, setmetatable, unpack, select, xpcall, error, collectgarbage, next: nextEntry },
    pcall: pcallWith((value) => value),
    type: (...args) => typeName(valueAt(args, 1)),
    tostring: (...args) => toText(valueAt(args, 1)),
    pairs: (...args) => [nextEntry, tableAt(args, 1), undefined],
    ipairs: (...args) => [nextItem, tableAt(args, 1), 0],
    gcinfo: () => Math.floor(objectBytes() / 1024),
    rawequal: (...args) => areSame(valueAt(args, 1), valueAt(args, 2)),
    rawget: (...args) => tableAt(args, 1).get(valueAt(args, 2)),
    rawset(...args) {
      const [table, key, value] = [tableAt(args, 1), valueAt(args, 2), valueAt(args, 3)];
      checkWritable(table);
      table.set(key, value);
      return table;
    },
    getmetatable(...args) {
      const metatable = metatableOf(valueAt(args, 1));
      const disguise = metatable?.get('__metatable');
      return disguise === undefined ? metatable : disguise;
    },
    assert(...args) {
      if (isTruthy(valueAt(args, 1))) return args;
      throw libraryError(untilNul(stringAt(args, 2, 'assertion failed!')));
    },
    loadstring: (...args) => load(stringAt(args, 1), stringAt(args, 2, stringAt(args, 1))),
    load(...args) {
      const name = stringAt(args, 2, '=(load)');
      const source = protectedCall(readPieces, [functionAt(args, 1)]);
      return source instanceof LuaError ? [undefined, source.value] : load(source[0] as string, name);
    },
  };
}
