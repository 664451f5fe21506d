import { matchesGlob } from '../bytes/glob.ts';
import { Slice } from '../bytes/slice.ts';
import type { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, echoed, subcommandSyntaxError } from '../core/command/errors.ts';
import type { Reply, ReplyValue } from '../core/command/reply.ts';
import {
  endOfKeys,
  FIRST_KEY_INDEX,
  hasFlushMode,
  killCommand,
  listOf,
  stringAt,
  TO_ALL_SHARDS,
  withReadOnlyForm,
} from './declarations.ts';
import { MAX_LINE_LENGTH } from './error-tables.ts';
import { SCRIPT_FLAGS } from './flags.ts';
import type { FunctionRegistry } from './function-registry.ts';
import type { KeptMemory } from './kept-memory.ts';
import type { FunctionLibrary } from './library-loader.ts';
import type { RegisteredFunction } from './registration.ts';
import { busyError, type Runner } from './runner.ts';
import { isObeyed } from './script-client.ts';

const ENGINE = 'LUA';
const BAD_KEY_COUNT = new CommandError('ERR Bad number of keys provided');
const SCRIPTING = { group: 'scripting', categories: ['scripting'] } as const;

/** How libraries are written in the payload of FUNCTION DUMP. */
export interface LibraryCodec {
  encode(sources: readonly string[]): Slice;
  /** Throws CommandError. */
  decode(payload: Slice): string[];
}

export interface FunctionParts {
  readonly runner: Runner;
  readonly functions: FunctionRegistry;
  readonly kept: KeptMemory;
}

/** Libraries are data, so a change to them is counted, logged and replicated. */
function noteChange({ kept }: FunctionParts, { keyspace }: Call): void {
  keyspace.context.changeCount++;
  kept.reconsider();
}

/** `load` is told whether the libraries are trusted. */
function loadLibraries<T>(parts: FunctionParts, call: Call, load: (isTrusted: boolean) => T): T {
  const isTrusted = isObeyed(call.client);
  if (!isTrusted) parts.kept.check();
  const loaded = parts.runner.compileFor(call, 'FUNCTION', () => load(isTrusted));
  noteChange(parts, call);
  return loaded;
}

function describeFunction({ name, description, flags }: RegisteredFunction): ReplyValue {
  const names = [...SCRIPT_FLAGS].filter(([, flag]) => flags & flag).map(([flagName]) => flagName);
  const statuses = names.map((flagName) => (reply: Reply) => reply.status(flagName));
  return { name, description: description ?? null, flags: new Set(statuses) };
}

function describeLibrary({ name, functions, source }: FunctionLibrary, withCode: boolean): ReplyValue {
  const description = { library_name: name, engine: ENGINE, functions: [...functions.values()].map(describeFunction) };
  return withCode ? { ...description, library_code: source } : description;
}

function readListOptions(args: Args): { withCode: boolean; pattern: Slice | undefined } {
  let withCode = false;
  let pattern: Slice | undefined;
  for (let index = 2; index < args.count; index++) {
    if (!withCode && args.is(index, 'withcode')) withCode = true;
    else if (pattern || !args.is(index, 'libraryname'))
      throw new CommandError(`ERR Unknown argument ${echoed(args.bytes(index), MAX_LINE_LENGTH)}`);
    else if (++index === args.count) throw new CommandError('ERR library name argument was not given');
    else pattern = args.bytes(index);
  }
  return { withCode, pattern };
}

function describeRun({ script, call, durationMs }: Runner): ReplyValue {
  if (!script || !call) return null;
  if (script.kind === 'SCRIPT') throw busyError(script.kind);
  return { name: script.name, command: call.args.range(0).map(String), duration_ms: durationMs };
}

export function functionCommands(parts: FunctionParts): Family {
  const { runner, functions: registry, kept } = parts;
  return family(SCRIPTING, [
    ...withReadOnlyForm({
      name: 'fcall',
      since: '7.0.0',
      subject: 'function',
      summary: 'Calls a function from a loaded library, with no other command in between.',
      findFlags: (args) => registry.find(args.text(1))?.flags,
      run(call) {
        const { args } = call;
        const found = registry.find(args.text(1));
        if (!found) throw new CommandError('ERR Function not found');
        const keysEnd = endOfKeys(args, BAD_KEY_COUNT);
        kept.check();
        const keys = listOf(args, FIRST_KEY_INDEX, keysEnd);
        runner.run(call, found, keys, [keys, listOf(args, keysEnd, args.count)]);
      },
    }),
    {
      name: 'function',
      arity: -2,
      flags: Flag.None,
      categories: [],
      since: '7.0.0',
      syntax: '',
      summary: 'Manages libraries of Lua functions.',
    },
    {
      name: 'function|load',
      arity: -3,
      flags: Flag.Write | Flag.DenyOom | Flag.NoScript,
      tips: TO_ALL_SHARDS,
      since: '7.0.0',
      syntax: '[REPLACE] function-code',
      summary: 'Adds a library, and gives its name.',
      run(call) {
        const { args, reply } = call;
        const unknown = args.range(2, args.count - 1).find((option) => !option.is('replace'));
        if (unknown) throw new CommandError(`ERR Unknown option given: ${echoed(unknown, MAX_LINE_LENGTH)}`);
        const [source, replaces] = [stringAt(args, args.count - 1), args.count > 3];
        reply.text(loadLibraries(parts, call, (isTrusted) => registry.load(source, { replaces, isTrusted })));
      },
    },
    {
      name: 'function|delete',
      arity: 3,
      flags: Flag.Write | Flag.NoScript,
      tips: TO_ALL_SHARDS,
      since: '7.0.0',
      syntax: 'library-name',
      summary: 'Removes a library with its functions.',
      run(call) {
        if (!registry.delete(call.args.text(2))) throw new CommandError('ERR Library not found');
        noteChange(parts, call);
        call.reply.ok();
      },
    },
    {
      name: 'function|flush',
      arity: -2,
      flags: Flag.Write | Flag.NoScript,
      tips: TO_ALL_SHARDS,
      since: '7.0.0',
      syntax: '[ASYNC | SYNC]',
      summary: 'Removes all libraries.',
      run(call) {
        if (call.args.count > 3) throw subcommandSyntaxError(call.args);
        if (!hasFlushMode(call.args)) throw new CommandError('ERR FUNCTION FLUSH only supports SYNC|ASYNC option');
        registry.flush();
        noteChange(parts, call);
        call.reply.ok();
      },
    },
    {
      name: 'function|list',
      arity: -2,
      flags: Flag.NoScript,
      tips: ['nondeterministic_output_order'],
      since: '7.0.0',
      syntax: '[LIBRARYNAME library-name-pattern] [WITHCODE]',
      summary: 'Describes the libraries and their functions.',
      run({ args, reply }) {
        const { withCode, pattern } = readListOptions(args);
        const listed = registry.libraries.filter(({ name }) => !pattern || matchesGlob(pattern, Slice.of(name), true));
        reply.value(listed.map((library) => describeLibrary(library, withCode)));
      },
    },
    {
      name: 'function|stats',
      arity: 2,
      flags: Flag.NoScript | Flag.AllowBusy,
      tips: ['nondeterministic_output', 'request_policy:all_shards', 'response_policy:special'],
      since: '7.0.0',
      syntax: '',
      summary: 'Tells which function is running, and how many there are.',
      run({ reply }) {
        const counts = { libraries_count: registry.libraries.length, functions_count: registry.functionCount };
        reply.value({ running_script: describeRun(runner), engines: { [ENGINE]: counts } });
      },
    },
    killCommand(runner, 'FUNCTION', '7.0.0'),
    helpFor('function', '7.0.0'),
  ]);
}

/** These stand apart because their payload is in the RDB format, which belongs to persistence. */
export function functionDumpCommands(parts: FunctionParts, codec: LibraryCodec): Family {
  const { functions: registry } = parts;
  return family(SCRIPTING, [
    {
      name: 'function|dump',
      arity: 2,
      flags: Flag.NoScript,
      since: '7.0.0',
      syntax: '',
      summary: 'Gives all libraries as one payload, for FUNCTION RESTORE.',
      run: ({ reply }) => reply.bulk(codec.encode(registry.sources())),
    },
    {
      name: 'function|restore',
      arity: -3,
      flags: Flag.Write | Flag.DenyOom | Flag.NoScript,
      tips: TO_ALL_SHARDS,
      since: '7.0.0',
      syntax: 'serialized-value [FLUSH | APPEND | REPLACE]',
      summary: 'Loads the libraries of a payload from FUNCTION DUMP: all of them, or none.',
      run(call) {
        const { args } = call;
        if (args.count > 4) throw subcommandSyntaxError(args);
        const policy = args.count === 4 ? args.word(3) : 'append';
        if (policy !== 'append' && policy !== 'replace' && policy !== 'flush') {
          throw new CommandError('ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.');
        }
        const sources = codec.decode(args.bytes(2));
        loadLibraries(parts, call, (isTrusted) => registry.restore(sources, policy, isTrusted));
        call.reply.ok();
      },
    },
  ]);
}
