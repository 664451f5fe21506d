import { compileFunction } from 'node:vm';
import type { Environment } from '../environment.ts';
import { type ChunkName, isStackExhausted } from '../errors.ts';
import { charge } from '../meter.ts';
import { type LuaFunction, untilNul } from '../values.ts';
import { emitFunction } from './emitter.ts';
import { hoist } from './hoisting.ts';
import { parse } from './parser.ts';
import { runtime } from './runtime.ts';
import { CompileError, type FunctionNode } from './syntax.ts';
import { type Code, js, nameOf, Unit } from './unit.ts';

/** A chunk that names none of these cannot get hold of the coroutine library, or be called by one that has. */
const WAYS_TO_COROUTINES = ['coroutine', '_G', 'load', 'loadstring'];

/** Lua cuts a chunk's name to fit a buffer, which is larger for syntax errors than for others. */
const LABEL_BYTES = 60;
const SYNTAX_LABEL_BYTES = 80;
const FILE_LABEL_OVERHEAD = 8;
const STRING_LABEL_OVERHEAD = 17;

/** About how much memory V8 takes while it compiles. */
export const V8_BYTES_PER_CODE_BYTE = 10;

const PARAMETERS = ['environment', 'globals', 'constants', 'sites', ...Object.keys(runtime)];
const RUNTIME = Object.values(runtime);

export interface CompiledChunk {
  readonly main: LuaFunction;
  /** The size of the generated code. */
  readonly sizeBytes: number;
}

/** What a chunk is compiled for. */
export enum Role {
  /** Its main function is run many times, and no run can see a value of another. Its environment is settled. */
  Script,
  Library,
  /** It comes from `load` or `loadstring`, and so may run in a coroutine. */
  Loaded,
}

function emitChunk(unit: Unit, whole: FunctionNode, role: Role): Code {
  const { hoisted, main } = role === Role.Script ? hoist(unit, whole) : { hoisted: [], main: whole };
  let emitted = js``;
  const bindings = hoisted.map(({ variable, value }) => {
    const binding = js`${nameOf(variable)} = ${typeof value === 'string' ? value : emitFunction(unit, value)}`;
    unit.account(emitted, binding);
    emitted = js`${emitted}${binding}`;
    return binding;
  });
  const mainCode = emitFunction(unit, main);
  unit.account(emitted, mainCode);
  return unit.wrap(mainCode, bindings);
}

function labelOf(source: string, sizeBytes: number): string {
  if (source.startsWith('=')) return source.slice(1, sizeBytes);
  if (source.startsWith('@')) {
    const room = sizeBytes - FILE_LABEL_OVERHEAD;
    return source.length - 1 > room ? `...${source.slice(-room)}` : source.slice(1);
  }
  const [shown] = source.slice(0, sizeBytes - STRING_LABEL_OVERHEAD).split(/[\r\n]/, 1);
  return `[string "${shown}${shown.length < source.length ? '...' : ''}"]`;
}

/** Turns Lua source into a function, or gives the message of its syntax error. */
export function compile(source: string, name: string, environment: Environment, role: Role): CompiledChunk | string {
  const chunk: ChunkName = { source: untilNul(name), label: labelOf(untilNul(name), LABEL_BYTES) };
  try {
    const { main, globalNames } = parse(source);
    const isResumable = role === Role.Loaded || WAYS_TO_COROUTINES.some((way) => globalNames.has(way));
    const unit = new Unit(chunk, environment, isResumable);
    const body = emitChunk(unit, main, role);
    charge(body.length * V8_BYTES_PER_CODE_BYTE);
    // Unlike `new Function`, this is left to a program that runs with `--disallow-code-generation-from-strings`.
    const instantiate = compileFunction(body, PARAMETERS);
    const { constants, sites } = unit;
    return {
      main: instantiate(environment, environment.globals, constants, sites, ...RUNTIME),
      sizeBytes: body.length,
    };
  } catch (thrown) {
    const error = isStackExhausted(thrown) ? new CompileError(1, 'chunk has too many syntax levels') : thrown;
    if (!(error instanceof CompileError)) throw error;
    if (error.line === undefined) return error.message;
    return `${labelOf(chunk.source, SYNTAX_LABEL_BYTES)}:${error.line}: ${error.message}`;
  }
}
