import { CommandError } from '../core/command/errors.ts';
import type { Log } from '../log/log.ts';
import { apiError, errorText } from './error-tables.ts';
import type { Arguments } from './lua/arguments.ts';
import { compile, Role } from './lua/compiler/compile.ts';
import type { Environment } from './lua/environment.ts';
import { freeze } from './lua/libraries/library.ts';
import { Table } from './lua/table.ts';
import { NOTHING, type Results } from './lua/values.ts';
import { commonApi, createGlobals, strict } from './redis-api.ts';
import { type RegisteredFunction, readRegistration } from './registration.ts';
import type { Runner } from './runner.ts';
import { faultOfName, withoutShebang } from './shebang.ts';

export interface FunctionLibrary {
  readonly name: string;
  /** As it was loaded, with its `#!` line. */
  readonly source: string;
  readonly functions: ReadonlyMap<string, RegisteredFunction>;
  readonly compiledBytes: number;
}

/**
 * Runs the top level of libraries. A library's globals are an empty table that looks through to others: while it is
 * being loaded, to little more than `redis.register_function`, and afterwards to all that a script has.
 */
export class LibraryLoader {
  private readonly whileLoading: Table;
  private readonly whileRunning: Table;
  private readonly environment: Environment;
  private registered: Map<string, RegisteredFunction> | undefined = undefined;

  constructor(
    private readonly runner: Runner,
    log: Log,
  ) {
    const redis = strict(Table.ofFields({ ...commonApi(log), register_function: (...args) => this.register(args) }));
    this.whileLoading = freeze(Table.ofFields({ __index: strict(Table.ofFields({ redis })) }));
    this.environment = { globals: freeze(new Table()), settled: createGlobals(runner, log), isSettled: false };
    this.whileRunning = freeze(Table.ofFields({ __index: this.environment.settled }));
  }

  /** A trusted library has been loaded before, by a master or an earlier run, and is given as long as it takes. */
  load(name: string, source: string, isTrusted: boolean): FunctionLibrary {
    const compiled = compile(withoutShebang(source), '@user_function', this.environment, Role.Library);
    if (typeof compiled === 'string') throw new CommandError(`ERR Error compiling function: ${compiled}`);
    const functions = new Map<string, RegisteredFunction>();
    this.registerInto(functions);
    const error = this.runner.load(compiled.main, isTrusted);
    this.registerInto(undefined);
    if (error) throw new CommandError(`ERR Error registering functions: ${errorText(error.value)}`);
    if (functions.size === 0) throw new CommandError('ERR No functions registered');
    return { name, source, functions, compiledBytes: compiled.sizeBytes };
  }

  /** Starts loading or, with undefined, ends it. */
  private registerInto(functions: Map<string, RegisteredFunction> | undefined): void {
    this.registered = functions;
    this.environment.isSettled = !functions;
    this.environment.globals.metatable = functions ? this.whileLoading : this.whileRunning;
  }

  private register(args: Arguments): Results {
    if (!this.registered) throw apiError('redis.register_function can only be called on FUNCTION LOAD command');
    const registration = readRegistration(args);
    const fault = faultOfName(registration.name);
    if (fault) throw apiError(fault);
    if (this.registered.has(registration.name)) throw apiError('Function already exists in the library');
    this.registered.set(registration.name, registration);
    return NOTHING;
  }
}
