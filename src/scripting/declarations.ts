/** What the commands of scripts and of functions have in common. */
import type { Slice } from '../bytes/slice.ts';
import type { Args } from '../core/command/args.ts';
import { type Declaration, Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { countedKeys } from '../core/command/key-specs.ts';
import { commandFlagsFor, type ScriptFlag } from './flags.ts';
import { MAX_STRING_LENGTH } from './lua/errors.ts';
import { MAX_SLOTS } from './lua/slots.ts';
import { Table } from './lua/table.ts';
import type { Runner, ScriptKind } from './runner.ts';

const TOO_LARGE = new CommandError('ERR not enough memory');
const KEY_COUNT_INDEX = 2;
export const FIRST_KEY_INDEX = 3;

export const TO_ALL_SHARDS = ['request_policy:all_shards', 'response_policy:all_succeeded'];

interface RunningCommand extends Pick<Declaration, 'name' | 'since' | 'summary' | 'run'> {
  /** What the first argument is. */
  readonly subject: string;
  /** The flags of the script that the arguments name, if there is one. May throw CommandError. */
  findFlags(args: Args): ScriptFlag | undefined;
}

/** A command that runs a script, and its read-only form. */
export function withReadOnlyForm({ name, since, subject, summary, findFlags, run }: RunningCommand): Declaration[] {
  const declare = (access: Flag) => {
    const flags = access | Flag.NoScript | Flag.Stale | Flag.SkipMonitor | Flag.NoMandatoryKeys;
    const flagsFor = (args: Args): Flag => {
      try {
        return commandFlagsFor(flags, findFlags(args));
      } catch (error) {
        // The command itself will report it.
        if (error instanceof CommandError) return flags;
        throw error;
      }
    };
    return { arity: -3, flags, flagsFor, syntax: `${subject} numkeys [key ...] [arg ...]`, run };
  };
  return [
    {
      ...declare(Flag.MayReplicate),
      name,
      since,
      summary,
      keys: [countedKeys(KEY_COUNT_INDEX, 'RW', 'access', 'update')],
    },
    {
      ...declare(Flag.Readonly),
      name: `${name}_ro`,
      since: '7.0.0',
      summary: `Like ${name.toUpperCase()}, but refuses any write.`,
      keys: [countedKeys(KEY_COUNT_INDEX, 'RO', 'access')],
    },
  ];
}

/** The index of the first argument after the keys. */
export function endOfKeys(args: Args, notANumber?: CommandError): number {
  const keyCount = args.integer(KEY_COUNT_INDEX, notANumber);
  if (keyCount > args.count - FIRST_KEY_INDEX) {
    throw new CommandError("ERR Number of keys can't be greater than number of args");
  }
  if (keyCount < 0) throw new CommandError("ERR Number of keys can't be negative");
  return FIRST_KEY_INDEX + keyCount;
}

/** An argument that is to become a Lua string, the longest of which is shorter than the longest argument. */
export function stringBytesAt(args: Args, index: number): Slice {
  if (args.bytes(index).length > MAX_STRING_LENGTH) throw TOO_LARGE;
  return args.bytes(index);
}

export function stringAt(args: Args, index: number): string {
  return stringBytesAt(args, index).toString();
}

export function listOf(args: Args, from: number, to: number): Table {
  if (to - from > MAX_SLOTS) throw TOO_LARGE;
  const table = new Table(to - from);
  for (let index = from; index < to; index++) table.array[index - from] = stringAt(args, index);
  return table;
}

/** Whether FLUSH has a valid option or none. Both modes are the same, since freeing is left to the collector. */
export function hasFlushMode(args: Args): boolean {
  return args.count === 2 || (args.count === 3 && (args.is(2, 'sync') || args.is(2, 'async')));
}

export function killCommand(runner: Runner, kind: ScriptKind, since: string): Declaration {
  return {
    name: `${kind.toLowerCase()}|kill`,
    arity: 2,
    flags: Flag.NoScript | Flag.AllowBusy,
    tips: ['request_policy:all_shards', 'response_policy:one_succeeded'],
    since,
    syntax: '',
    summary: `Stops the ${kind.toLowerCase()} that is running, unless it has written something.`,
    run({ reply }) {
      runner.kill(kind);
      reply.ok();
    },
  };
}
