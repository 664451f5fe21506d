/**
 * The boundary between a script and the JavaScript that is made of it.
 *
 * Generated code consists of the emitter's own text and of numbers, nothing else. Variables are renumbered. Strings,
 * and the names that messages need, are put in the two tables of a Unit, and the code refers to them by index. The
 * `js` tag is the only way to make Code, and it takes no strings, so the compiler checks that rule.
 */
import type { Environment } from '../environment.ts';
import type { ChunkName, Naming, Site } from '../errors.ts';
import { hashString } from '../hashing.ts';
import { SHORT_STRING_LENGTH, spend } from '../meter.ts';
import { Table } from '../table.ts';
import type { Value } from '../values.ts';
import { CompileError, type Variable } from './syntax.ts';

/** V8 cannot be interrupted while it compiles, which takes about a second for 10 MB. */
const MAX_CODE_BYTES = 32 * 1024 ** 2;
/** V8 folds a variable that never changes into the machine code, but not an item of an array. */
const MAX_NAMED_CONSTANTS = 2000;

declare const isCode: unique symbol;
export type Code = string & { readonly [isCode]: true };

export function js(fixed: TemplateStringsArray, ...parts: readonly (Code | number)[]): Code {
  let code = fixed[0];
  for (let index = 0; index < parts.length; index++) code += parts[index] + fixed[index + 1];
  return code as Code;
}

export function commaList(parts: readonly Code[]): Code {
  return parts.join(', ') as Code;
}

export function nameOf({ id }: Variable): Code {
  return js`v${id}`;
}

/** What the functions of one chunk share. */
export class Unit {
  readonly constants: Value[] = [];
  readonly sites: Site[] = [];
  private readonly constantIndexes = new Map<Value, number>();
  private nameCount = 0;

  /** A resumable chunk is compiled to generators. */
  constructor(
    private readonly chunk: ChunkName,
    private readonly environment: Environment,
    readonly isResumable: boolean,
  ) {}

  constant(value: Value): Code {
    if (typeof value === 'number') return js`${value}`;
    if (typeof value === 'boolean') return value ? js`true` : js`false`;
    if (value === undefined) return js`undefined`;
    const index = this.constantIndexes.get(value) ?? this.constants.push(value) - 1;
    this.constantIndexes.set(value, index);
    return index < MAX_NAMED_CONSTANTS ? js`k${index}` : js`constants[${index}]`;
  }

  /** The body of a function that gives the chunk's main function. `bindings` are made once, before it. */
  wrap(main: Code, bindings: readonly Code[]): Code {
    const constants = this.constants.slice(0, MAX_NAMED_CONSTANTS);
    const named = [...constants.map((_, index) => js`k${index} = constants[${index}]`), ...bindings];
    return js`'use strict'; ${named.length > 0 ? js`var ${commaList(named)};` : js``} return ${main};`;
  }

  /** Comes before adding a statement to the code so far of its function. */
  account(code: Code, statement: Code): void {
    spend(1);
    if (code.length + statement.length > MAX_CODE_BYTES) {
      throw this.error(`chunk compiles to more than ${MAX_CODE_BYTES} bytes`);
    }
  }

  error(complaint: string): CompileError {
    return new CompileError(this.sites.at(-1)?.line ?? 1, complaint);
  }

  /** Reads a global, or a field of one, without `lookUp` if it is part of the libraries. Undefined if it is not. */
  libraryMember(global: string, field: string | undefined, lookUp: () => Code): Code | undefined {
    const known = this.settledMember(global, field);
    if (known === undefined || this.environment.settled === this.environment.globals) return known;
    return js`environment.isSettled ? ${known} : ${lookUp()}`;
  }

  /** The same, for an environment that is settled. */
  settledMember(global: string, field: string | undefined): Code | undefined {
    const head = this.environment.settled.get(global);
    const isLibrary = head instanceof Table && head.isReadOnly;
    const member = field === undefined ? head : isLibrary ? head.get(field) : undefined;
    const isFixed = typeof member === 'function' || (member instanceof Table && member.isReadOnly);
    return isFixed ? this.constant(member) : undefined;
  }

  /** A string and its hash, as two arguments. A long one is hashed at each use, which pays for comparing it. */
  fieldName(name: string): Code {
    const code = this.constant(name);
    return js`${code}, ${name.length > SHORT_STRING_LENGTH ? js`hashString(${code})` : hashString(name)}`;
  }

  /** The assignment by which a function notes that it has reached a new site. */
  reach(line: number, operands: readonly (Naming | undefined)[] = [], role: Site['role'] = 'operation'): Code {
    return js`at = ${this.sites.push({ chunk: this.chunk, line, role, operands }) - 1}`;
  }

  /** For a label, or for the hidden state of a loop. */
  freshName(): Code {
    return js`h${this.nameCount++}`;
  }
}
