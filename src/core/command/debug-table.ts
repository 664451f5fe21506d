import type { Call } from './call.ts';

export interface DebugSubcommand {
  /** In lower case. */
  readonly name: string;
  /** As a command's, counting DEBUG and the name. */
  readonly arity: number;
  readonly syntax: string;
  readonly summary: string;
  run(call: Call): void;
}

/** DEBUG is one command to clients and ACLs, but each feature brings its own subcommands. */
export class DebugTable {
  readonly byName = new Map<string, DebugSubcommand>();

  add(...subcommands: readonly DebugSubcommand[]): void {
    for (const subcommand of subcommands) this.byName.set(subcommand.name, subcommand);
  }
}
