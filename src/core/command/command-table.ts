import { Slice } from '../../bytes/slice.ts';
import type { CommandOutline } from '../../protocol/command-index.ts';
import type { LookUps } from '../keyspace/prefetcher.ts';
import type { Args } from './args.ts';
import { Command, type Declaration, type Family, Flag } from './command.ts';
import { type CommandError, unknownCommand, unknownSubcommand, wrongArgumentCount } from './errors.ts';
import { PLAIN_LOOK_UPS } from './look-ups.ts';
import type { Reply } from './reply.ts';

/** See CommandOutline. A container's is that of its subcommands, if most of them have a key. */
function findFirstKeyIndex({ keySpecs, subcommands }: Command): number {
  if (subcommands !== undefined) {
    const indexes = subcommands.map(findFirstKeyIndex).filter((index) => index > 0);
    return 2 * indexes.length > subcommands.length ? indexes[0] : 0;
  }
  const { search, extent } = keySpecs[0] ?? {};
  if (search?.type !== 'index') return 0;
  return extent?.type === 'keynum' ? search.index + 1 : search.index;
}

/** The commands of one server. Dispatch, COMMAND, ACLs, cluster routing and the reference all read this. */
export class CommandTable {
  /** Commands and subcommands, by id. */
  readonly all: Command[] = [];
  /** Top-level commands, by the name that clients call them by. */
  readonly byName = new Map<string, Command>();
  private outlined: Command[] = [];
  private admits: ((name: string) => boolean) | undefined = undefined;

  /** A container must be added before its subcommands, which may come from other families. */
  add(...families: readonly Family[]): void {
    for (const family of families) {
      for (const declaration of family.declarations) {
        if (this.admits?.(declaration.name) ?? true) this.declare(declaration, family);
      }
    }
  }

  /** Of the commands that `attach` adds, takes only those whose declared name passes the test. */
  admitting(admits: (name: string) => boolean, attach: () => void): void {
    this.admits = admits;
    attach();
    this.admits = undefined;
  }

  /** By its declared name, such as "get" or "config|set", whatever it has been renamed to. */
  named(name: string): Command | undefined {
    return this.all.find((command) => command.name === name);
  }

  /** Changes the name that clients call a command by; an empty one removes it. Returns why not, if it cannot. */
  rename(name: string, newName: string): string | undefined {
    const command = this.byName.get(name);
    if (command === undefined) return 'No such command in rename-command';
    this.byName.delete(name);
    if (this.byName.has(newName)) return 'Target command name already exists';
    if (newName !== '') this.byName.set(newName, command);
    return undefined;
  }

  /** Numbers the top-level commands for the threads that parse requests. */
  outline(): CommandOutline[] {
    this.outlined = [...this.byName.values()];
    return [...this.byName].map(([name, command]) => ({ name, firstKeyIndex: findFirstKeyIndex(command) }));
  }

  /** The command that has this place in the outline. */
  outlinedAt(index: number): Command | undefined {
    return index < 0 ? undefined : this.outlined[index];
  }

  lookUpsAt(index: number): LookUps {
    return this.outlinedAt(index)?.lookUps ?? PLAIN_LOOK_UPS;
  }

  /** The command or subcommand that these arguments call. */
  find(args: Args): Command | undefined {
    return this.resolve(this.byName.get(args.word(0)), args);
  }

  /** Goes on from a top-level command to its subcommand, if it has such. */
  resolve(command: Command | undefined, args: Args): Command | undefined {
    if (command?.subcommands === undefined || args.count === 1) return command;
    return command.subcommand(args.bytes(1));
  }

  /** Why `find` gave no command for these arguments, or one that does not accept so many. */
  errorFor(command: Command | undefined, args: Args): CommandError {
    if (command !== undefined) return wrongArgumentCount(command.declaration.nameInErrors ?? command.name);
    return this.byName.has(args.word(0)) ? unknownSubcommand(args) : unknownCommand(args);
  }

  private declare(declaration: Declaration, family: Family): void {
    const [name, subcommandName] = declaration.name.split('|');
    const container = subcommandName === undefined ? undefined : this.byName.get(name);
    if (subcommandName !== undefined && container === undefined)
      throw new Error(`${declaration.name} has no container`);
    const isTaken =
      container !== undefined ? container.subcommand(Slice.of(subcommandName)) !== undefined : this.byName.has(name);
    if (isTaken) throw new Error(`${declaration.name} is declared twice`);
    const command = new Command(this.all.length, declaration, family, container);
    this.all.push(command);
    if (container !== undefined) container.subcommands = [...(container.subcommands ?? []), command];
    else this.byName.set(name, command);
  }
}

/** The HELP subcommand of a container, which is made from the declarations of the others. */
export function helpFor(container: string, since: string): Declaration {
  return {
    name: `${container}|help`,
    arity: 2,
    flags: Flag.Loading | Flag.Stale,
    since,
    syntax: '',
    summary: 'Lists the subcommands.',
    run({ command, reply }) {
      const siblings = command.container?.subcommands ?? [];
      replyWithHelp(
        reply,
        container,
        siblings.map(({ ownName, declaration }) => ({ ...declaration, name: ownName })),
      );
    },
  };
}

export function replyWithHelp(
  reply: Reply,
  container: string,
  subcommands: readonly Pick<Declaration, 'name' | 'syntax' | 'summary'>[],
): void {
  reply.array(1 + 2 * subcommands.length);
  reply.status(`${container.toUpperCase()} <subcommand> [<arg> [value] [opt] ...]. Subcommands are:`);
  for (const { name, syntax, summary } of subcommands) {
    reply.status(`${name.toUpperCase()} ${syntax}`.trim());
    reply.status(`    ${summary}`);
  }
}
