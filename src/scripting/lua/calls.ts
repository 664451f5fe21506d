/**
 * How functions call each other. A Lua function is a JavaScript function, and takes its arguments as one.
 *
 * JavaScript has no tail calls. The first few in a row are made as ordinary calls, which is fast and is all that most
 * scripts need. After that, a function leaves the call in `deferred` and returns DEFERRED, which unwinds the stack as
 * far as the nearest caller that wants the results, and that one makes the call.
 */
import { type LuaError, libraryError, operandError, operationError, type Site, unwind } from './errors.ts';
import { type Host, meterFor, poll, spend } from './meter.ts';
import { Table } from './table.ts';
import { type LuaFunction, NOTHING, type Results, typeName, type Value } from './values.ts';

export const MAX_DEPTH = 20_000;
export const MAX_DIRECT_TAIL_CALLS = 24;
const MAX_NESTING = 200;
/** How many values one call may take or give. */
const MAX_VALUES = 32_000;

export const stack = {
  /** Lua functions that are running. */
  depth: 0,
  /** Those that are only waiting for a tail call. */
  tailCalls: 0,
  /** Calls made by library functions and for metamethods. */
  nesting: 0,
};

export const DEFERRED: Value[] = [];
const NO_CALLEE: LuaFunction = () => NOTHING;
export const deferred = { site: undefined as Site | undefined, callee: NO_CALLEE, args: NOTHING };

/** The slow path of a function's first statement. */
export function enter(): void {
  if (stack.depth > MAX_DEPTH) throw libraryError('stack overflow');
  poll();
}

export function defer(site: Site | undefined, callee: LuaFunction, args: Value[]): Value[] {
  deferred.site = site;
  deferred.callee = callee;
  deferred.args = args;
  return DEFERRED;
}

export function callDeferred(): Results {
  let results: Results;
  do {
    const { site, callee, args } = deferred;
    try {
      results = callee(...args);
    } catch (thrown) {
      throw unwind(thrown, site);
    }
  } while (results === DEFERRED);
  return results;
}

export function first(returned: Results): Value {
  const results = returned === DEFERRED ? callDeferred() : returned;
  return Array.isArray(results) ? results[0] : results;
}

/** The array may be shared, and must not be changed. */
export function all(returned: Results): Value[] {
  const results = returned === DEFERRED ? callDeferred() : returned;
  if (!Array.isArray(results)) return [results];
  if (results.length > MAX_VALUES) throw libraryError('stack overflow');
  spend(results.length >> 4);
  return results;
}

/** A function that does what calling the value does. `isNamed` says if a complaint is to name the variable. */
export function callable(value: Value, isNamed = true): LuaFunction {
  if (typeof value === 'function') return value;
  const handler = value instanceof Table ? value.metatable?.get('__call') : undefined;
  if (typeof handler !== 'function') throw operandError('call', typeName(value), isNamed ? 0 : undefined);
  const bound: LuaFunction = (...args) => handler(value, ...args);
  const { body } = handler;
  if (body) bound.body = (...args) => body(value, ...args);
  return bound;
}

function nest(): void {
  if (++stack.nesting >= MAX_NESTING) throw operationError('C stack overflow');
}

/** Calls a metamethod. */
export function callNested(callee: Value, args: readonly Value[]): Results {
  nest();
  const returned = callable(callee)(...args);
  const results = returned === DEFERRED ? callDeferred() : returned;
  stack.nesting--;
  return results;
}

/** Calls a function from a library function, which counts as a level for `error`. */
export function callBack(callee: Value, ...args: Value[]): Value {
  try {
    return first(callNested(callee, args));
  } catch (thrown) {
    throw unwind(thrown, undefined);
  }
}

/** Like `callBack` for two arguments, without the array. Sorting does little else. */
export function callBackWithPair(callee: LuaFunction, a: Value, b: Value): Value {
  try {
    nest();
    const result = first(callee(a, b));
    stack.nesting--;
    return result;
  } catch (thrown) {
    throw unwind(thrown, undefined);
  }
}

/** Returns the results, or the error. A fatal error is thrown on. */
export function protectedCall(callee: Value, args: readonly Value[]): Value[] | LuaError {
  const { depth, tailCalls, nesting } = stack;
  try {
    return all(callNested(callee, args));
  } catch (thrown) {
    const error = unwind(thrown, undefined);
    if (error.isFatal) throw error;
    stack.depth = depth;
    stack.tailCalls = tailCalls;
    stack.nesting = nesting;
    return error;
  }
}

/** Runs a script. Returns its first result, or the error that ended it. */
export function run(host: Host, main: LuaFunction, args: readonly Value[]): Value | LuaError {
  stack.depth = stack.tailCalls = stack.nesting = 0;
  const outerHost = meterFor(host);
  try {
    const result = first(args.length === 0 ? main() : main(...args));
    host.accept?.(result);
    return result;
  } catch (thrown) {
    return unwind(thrown, undefined);
  } finally {
    defer(undefined, NO_CALLEE, NOTHING);
    meterFor(outerHost);
  }
}

/** So many frames fit in the core thread's stack with room to spare, however many arguments they have. */
const SURELY_SHALLOW_FRAMES = 64;
const HEADROOM_WORDS = 16 * 1024;
let ballast: Value[] | undefined;

/** Overflows the JavaScript stack now if it is nearly full, so that this cannot happen in the middle of a command. */
export function ensureHeadroom(): void {
  ballast ??= Array.from({ length: HEADROOM_WORDS });
  Reflect.apply(Boolean, undefined, ballast);
}

/** Cheaper, for a function that Lua code calls. Frames of the compiler or of a recursive library are not counted. */
export function ensureHeadroomInCall(): void {
  if (stack.depth + stack.tailCalls + stack.nesting > SURELY_SHALLOW_FRAMES) ensureHeadroom();
}
