/** The arguments of `redis.register_function`. */
import { lowerCaseAscii } from '../bytes/slice.ts';
import { apiError } from './error-tables.ts';
import { SCRIPT_FLAGS, ScriptFlag } from './flags.ts';
import type { Arguments } from './lua/arguments.ts';
import { Table } from './lua/table.ts';
import { asString, type LuaFunction, type Value } from './lua/values.ts';
import type { Runnable } from './runner.ts';

export interface RegisteredFunction extends Runnable {
  readonly description: string | undefined;
}

const API = 'redis.register_function';

const MAX_KEYWORD_LENGTH = 32;

function keywordOf(text: string): string {
  return lowerCaseAscii(text.slice(0, MAX_KEYWORD_LENGTH));
}

function readString(value: Value, subject: string): string {
  const text = asString(value);
  if (text === undefined) throw apiError(`${subject} to ${API} must be a string`);
  return text;
}

function readFunction(value: Value, subject: string): LuaFunction {
  if (typeof value !== 'function') throw apiError(`${subject} to ${API} must be a function`);
  return value;
}

function readFlags(names: Value): ScriptFlag {
  if (!(names instanceof Table)) throw apiError(`flags argument to ${API} must be a table representing function flags`);
  let flags = ScriptFlag.None;
  for (let index = names.countFromOne(); index > 0; index--) {
    const flag = SCRIPT_FLAGS.get(keywordOf(asString(names.get(index)) ?? ''));
    if (flag === undefined) throw apiError('unknown flag given');
    flags |= flag;
  }
  return flags;
}

function readNamed(named: Value): RegisteredFunction {
  if (!(named instanceof Table)) {
    throw apiError(
      `calling ${API} with a single argument is only applicable to Lua table (representing named arguments).`,
    );
  }
  let name: string | undefined;
  let description: string | undefined;
  let main: LuaFunction | undefined;
  let flags = ScriptFlag.None;
  named.walk((key, value) => {
    const text = asString(key);
    if (text === undefined) throw apiError(`named argument key given to ${API} is not a string`);
    const field = keywordOf(text);
    if (field === 'function_name') name = readString(value, `${field} argument given`);
    else if (field === 'description') description = readString(value, `${field} argument given`);
    else if (field === 'callback') main = readFunction(value, `${field} argument given`);
    else if (field === 'flags') flags = readFlags(value);
    else throw apiError(`unknown argument given to ${API}`);
  });
  if (name === undefined) throw apiError(`${API} must get a function name argument`);
  if (main === undefined) throw apiError(`${API} must get a callback argument`);
  return { kind: 'FUNCTION', name, flags, main, description };
}

export function readRegistration(args: Arguments): RegisteredFunction {
  if (args.length === 1) return readNamed(args[0]);
  if (args.length !== 2) throw apiError(`wrong number of arguments to ${API}`);
  const name = readString(args[0], 'first argument');
  const main = readFunction(args[1], 'second argument');
  return { kind: 'FUNCTION', name, flags: ScriptFlag.None, main, description: undefined };
}
