import { lowerCaseAscii } from '../bytes/slice.ts';
import { CommandError } from '../core/command/errors.ts';
import type { FunctionLibrary, LibraryLoader } from './library-loader.ts';
import type { RegisteredFunction } from './registration.ts';
import { readLibraryName } from './shebang.ts';

export type RestorePolicy = 'append' | 'replace' | 'flush';

/** The libraries of functions, which are part of the data. A change that fails throws CommandError, and has no effect. */
export class FunctionRegistry {
  private byName = new Map<string, FunctionLibrary>();
  /** By name in lower case. */
  private functions = new Map<string, RegisteredFunction>();

  /** `loader` is called when the first library comes. */
  constructor(private readonly loader: () => LibraryLoader) {}

  get libraries(): FunctionLibrary[] {
    return [...this.byName.values()];
  }

  get functionCount(): number {
    return this.functions.size;
  }

  get sourceBytes(): number {
    return this.libraries.reduce((sum, { source }) => sum + source.length, 0);
  }

  /** The source of every library, as latin1. That is all that needs to be saved. */
  sources(): string[] {
    return this.libraries.map(({ source }) => source);
  }

  find(name: string): RegisteredFunction | undefined {
    return this.functions.get(name) ?? this.functions.get(lowerCaseAscii(name));
  }

  /** Returns the library's name. One from a file or a master is trusted, and its loading has no time limit. */
  load(source: string, { replaces = false, isTrusted = true } = {}): string {
    const name = readLibraryName(source);
    if (this.byName.has(name) && !replaces) throw new CommandError(`ERR Library '${name}' already exists`);
    this.adopt([this.loader().load(name, source, isTrusted)]);
    return name;
  }

  restore(sources: readonly string[], policy: RestorePolicy, isTrusted: boolean): void {
    const restored = new FunctionRegistry(this.loader);
    for (const source of sources) restored.load(source, { isTrusted });
    const taken = policy === 'append' ? restored.libraries.find(({ name }) => this.byName.has(name)) : undefined;
    if (taken) throw new CommandError(`ERR Library ${taken.name} already exists`);
    if (policy === 'flush') this.flush();
    this.adopt(restored.libraries);
  }

  /** Returns false if there is no such library. */
  delete(name: string): boolean {
    for (const own of this.byName.get(name)?.functions.keys() ?? []) this.functions.delete(lowerCaseAscii(own));
    return this.byName.delete(name);
  }

  flush(): void {
    this.byName = new Map();
    this.functions = new Map();
  }

  /** Adds libraries, in place of any with the same names. */
  private adopt(libraries: readonly FunctionLibrary[]): void {
    const functionsOf = (library: FunctionLibrary | undefined) => [...(library?.functions.values() ?? [])];
    const leaving = new Set(libraries.flatMap(({ name }) => functionsOf(this.byName.get(name))));
    const coming = libraries.flatMap(functionsOf);
    for (const { name } of coming) {
      const holder = this.find(name);
      if (holder && !leaving.has(holder)) throw new CommandError(`ERR Function ${name} already exists`);
    }
    for (const { name } of libraries) this.delete(name);
    for (const library of libraries) this.byName.set(library.name, library);
    for (const registered of coming) this.functions.set(lowerCaseAscii(registered.name), registered);
  }
}
