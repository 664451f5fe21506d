import { KeptProgram } from './kept-program.ts';

type Functions = Readonly<Record<string, unknown>>;

/** A bundle of the core that is not parsed until it is needed. `scripts/lazy-parts.js` writes the code that uses this. */
export class LazyPart {
  functions: Functions | undefined = undefined;
  private readonly program: KeptProgram;

  /** `share` gives what the part imports from the rest of the core, by source file. */
  constructor(
    private readonly name: string,
    private readonly share: () => object,
  ) {
    this.program = new KeptProgram(name);
  }

  load(): Functions {
    const start = this.program.evaluate() as (shared: object) => Functions;
    const functions = { ...start(this.share()) };
    for (const [name, value] of Object.entries(functions)) {
      if (typeof value !== 'function') throw new Error(`${this.name} exports ${name}, which is not a function`);
    }
    this.functions = functions;
    return functions;
  }
}
