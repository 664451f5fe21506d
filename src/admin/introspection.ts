import { matchesGlob } from '../bytes/glob.ts';
import { Slice } from '../bytes/slice.ts';
import { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Command, type Family, Flag, family } from '../core/command/command.ts';
import { type CommandTable, helpFor } from '../core/command/command-table.ts';
import { CommandError, SYNTAX_ERROR } from '../core/command/errors.ts';
import type { KeyPosition } from '../core/command/key-specs.ts';
import { describeDocs, describeInfo, statusSet } from './describing.ts';

const FLAGS = Flag.Loading | Flag.Stale;
const UNORDERED = ['nondeterministic_output_order'];

/** The commands that the arguments name from index 2 on, such as `get` or `config|set`; with none, all. */
function findNamed(table: CommandTable, args: Args): (Command | undefined)[] {
  if (args.count <= 2) return [...table.byName.values()];
  return args.range(2).map((_, index) => {
    const [name, subcommand, ...rest] = args.word(index + 2).split('|');
    const command = rest.length === 0 ? table.byName.get(name) : undefined;
    return subcommand === undefined ? command : command?.subcommand(Slice.of(subcommand));
  });
}

/** One description at a time, since a command can be named any number of times. */
function replyWithInfo(table: CommandTable, { args, reply }: Call): void {
  const named = findNamed(table, args);
  reply.array(named.length);
  for (const command of named) if (!reply.isAbandoned) reply.value(command ? describeInfo(command) : null);
}

function readFilter(args: Args): (command: Command) => boolean {
  if (args.count === 2) return () => true;
  if (args.count !== 5 || !args.is(2, 'filterby')) throw SYNTAX_ERROR;
  if (args.is(3, 'module')) return ({ module }) => module === args.text(4);
  if (args.is(3, 'aclcat')) return ({ categories }) => categories.some((category) => args.is(4, category));
  if (args.is(3, 'pattern')) return ({ name }) => matchesGlob(args.bytes(4), Slice.of(name), true);
  throw SYNTAX_ERROR;
}

function findKeys(table: CommandTable, args: Args): { key: string; flags: KeyPosition['flags'] }[] {
  const inner = Args.of(args.range(2));
  const command = table.find(inner);
  if (!command) throw new CommandError('ERR Invalid command specified');
  if (command.keySpecs.every(({ flags }) => flags.includes('not_key'))) {
    throw new CommandError('ERR The command has no key arguments');
  }
  if (!command.accepts(inner.count)) throw new CommandError('ERR Invalid number of arguments specified for command');
  const positions = command.findKeys(inner) ?? [];
  if (positions.length === 0 && !(command.flags & Flag.NoMandatoryKeys)) {
    throw new CommandError('ERR Invalid arguments specified for command');
  }
  return positions.map(({ index, flags }) => ({ key: inner.text(index), flags }));
}

export function introspectionCommands(table: CommandTable): Family {
  return family({ group: 'server', categories: ['connection'] }, [
    {
      name: 'command',
      arity: -1,
      flags: FLAGS,
      since: '2.8.13',
      tips: UNORDERED,
      syntax: '',
      summary: 'Describes every command.',
      run: (call) => replyWithInfo(table, call),
    },
    {
      name: 'command|info',
      arity: -2,
      flags: FLAGS,
      since: '2.8.13',
      tips: UNORDERED,
      syntax: '[command-name [command-name ...]]',
      summary: 'Gives the arity, flags and key positions of some commands, or of all.',
      run: (call) => replyWithInfo(table, call),
    },
    {
      name: 'command|docs',
      arity: -2,
      flags: FLAGS,
      since: '7.0.0',
      tips: UNORDERED,
      syntax: '[command-name [command-name ...]]',
      summary: 'Gives the summary and arguments of some commands, or of all.',
      run: ({ args, reply }) =>
        reply.value(describeDocs([...new Set(findNamed(table, args))].filter((command) => command !== undefined))),
    },
    {
      name: 'command|count',
      arity: 2,
      flags: FLAGS,
      since: '2.8.13',
      syntax: '',
      summary: 'Counts the commands.',
      run: ({ reply }) => reply.integer(table.byName.size),
    },
    {
      name: 'command|list',
      arity: -2,
      flags: FLAGS,
      since: '7.0.0',
      tips: UNORDERED,
      syntax: '[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]',
      summary: 'Names the commands and subcommands.',
      run({ args, reply }) {
        const all = [...table.byName.values()].flatMap((command) => [command, ...(command.subcommands ?? [])]);
        reply.value(all.filter(readFilter(args)).map(({ shownName }) => shownName));
      },
    },
    {
      name: 'command|getkeys',
      arity: -3,
      flags: FLAGS,
      since: '2.8.13',
      syntax: 'command [arg [arg ...]]',
      summary: 'Picks out the keys among the arguments of a command.',
      run: ({ args, reply }) => reply.value(findKeys(table, args).map(({ key }) => key)),
    },
    {
      name: 'command|getkeysandflags',
      arity: -3,
      flags: FLAGS,
      since: '7.0.0',
      syntax: 'command [arg [arg ...]]',
      summary: 'Picks out the keys of a command, and says how it uses each.',
      run: ({ args, reply }) => reply.value(findKeys(table, args).map(({ key, flags }) => [key, statusSet(flags)])),
    },
    helpFor('command', '5.0.0'),
  ]);
}
