/**
 * Lua's messages name the line and the variable at fault, yet running code keeps no record of its calls. Each compiled
 * function only notes, in a local, the site that it has reached. An error is thrown unworded, every function that it
 * leaves shows it that site, and the one that it is meant to blame completes the message.
 */
import type { Value } from './values.ts';

/** A little under V8's own limit, which leaves room to put a position before any message. */
export const MAX_STRING_LENGTH = 500 * 1024 ** 2;

export interface ChunkName {
  /** As it was given, such as "@user_script". */
  readonly source: string;
  /** As messages show it. */
  readonly label: string;
}

/** How the source refers to a value. */
export interface Naming {
  readonly kind: 'local' | 'upvalue' | 'global' | 'field' | 'method';
  readonly name: string;
}

/** A place in the source where something can fail. */
export interface Site {
  readonly chunk: ChunkName;
  readonly line: number;
  readonly role: 'operation' | 'call' | 'tail call';
  /** For a call, the function. */
  readonly operands: readonly (Naming | undefined)[];
}

/** Gives the message. There is no site if the function to blame is not written in Lua. */
type Wording = (site: Site | undefined) => string;

/** Not an Error, because scripts throw often and a JavaScript stack trace is of no use to them. */
export class LuaError {
  /** Where the innermost Lua function was. */
  origin: Site | undefined = undefined;
  /** A fatal error ends the script: `pcall` and coroutines let it through. */
  isFatal = false;

  /** `level` says which function `wording` blames, counting outwards from 1. */
  constructor(
    private thrown: Value,
    private wording?: Wording,
    private level = 1,
  ) {}

  /** What the script sees. To be read only where the error is caught. */
  get value(): Value {
    if (this.wording) this.word(this.wording, undefined);
    return this.thrown;
  }

  leave(site: Site | undefined): void {
    // In Lua, a function that has made a tail call to another Lua function is no longer on the stack.
    const visible = site?.role === 'tail call' && this.origin ? undefined : site;
    this.origin ??= visible;
    if (this.wording && --this.level === 0) this.word(this.wording, visible);
  }

  private word(wording: Wording, site: Site | undefined): void {
    this.thrown = wording(site);
    this.wording = undefined;
  }
}

function located(site: Site | undefined, message: string): string {
  return site ? `${site.chunk.label}:${site.line}: ${message.slice(0, MAX_STRING_LENGTH)}` : message;
}

/** A library function's complaint, which bears the position of its caller. */
export function libraryError(message: string, level = 1): LuaError {
  return new LuaError(undefined, (site) => located(site, message), level);
}

/** `position` counts from 1. */
export function argumentError(position: number, complaint: string): LuaError {
  return new LuaError(undefined, (site) => {
    const callee = site?.role === 'operation' ? undefined : site?.operands[0];
    const shown = callee?.kind === 'method' ? position - 1 : position;
    const name = callee?.name ?? '?';
    if (shown === 0 && position > 0) return located(site, `calling '${name}' on bad self (${complaint})`);
    return located(site, `bad argument #${shown} to '${name}' (${complaint})`);
  });
}

/** An operation that cannot be done. It bears a position only if Lua code tried it, and not a library function. */
export function operationError(message: string): LuaError {
  return new LuaError(undefined, (site) => located(site?.role === 'operation' ? site : undefined, message));
}

/** An operand, by its place in the site, has the wrong type. */
export function operandError(action: string, type: string, operand: number | undefined): LuaError {
  return new LuaError(undefined, (site) => {
    const isCall = site?.role !== 'operation';
    const blamed = isCall === (action === 'call') ? site : undefined;
    const naming = operand === undefined ? undefined : blamed?.operands[operand];
    const subject = naming ? `${naming.kind} '${naming.name}' (a ${type} value)` : `a ${type} value`;
    return located(blamed ?? (action === 'call' ? site : undefined), `attempt to ${action} ${subject}`);
  });
}

export function fatalError(message: string): LuaError {
  const error = new LuaError(message);
  error.isFatal = true;
  return error;
}

export function outOfMemory(): LuaError {
  return fatalError('not enough memory');
}

export function isStackExhausted(thrown: unknown): boolean {
  return thrown instanceof RangeError && thrown.message.includes('call stack');
}

/** A script can reach two of the engine's own limits. Anything else that JavaScript throws is a bug, and is thrown on. */
function translate(thrown: unknown): LuaError {
  if (isStackExhausted(thrown)) return libraryError('stack overflow');
  if (thrown instanceof RangeError && /string length|Out of memory/.test(thrown.message)) return outOfMemory();
  throw thrown;
}

/** Tells an error that it is leaving a function. */
export function unwind(thrown: unknown, site: Site | undefined): LuaError {
  const error = thrown instanceof LuaError ? thrown : translate(thrown);
  error.leave(site);
  return error;
}
