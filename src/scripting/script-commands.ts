import type { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError } from '../core/command/errors.ts';
import {
  endOfKeys,
  FIRST_KEY_INDEX,
  hasFlushMode,
  killCommand,
  listOf,
  stringAt,
  stringBytesAt,
  withReadOnlyForm,
} from './declarations.ts';
import { ScriptFlag } from './flags.ts';
import { hashString } from './lua/hashing.ts';
import type { Table } from './lua/table.ts';
import { NOTHING } from './lua/values.ts';
import type { Runner } from './runner.ts';
import { type Script, type ScriptCache, SHA_LENGTH } from './script-cache.ts';
import { readScriptFlags } from './shebang.ts';

const NUMBER_SIGN = 0x23;
const NO_SCRIPT = new CommandError('NOSCRIPT No matching script. Please use EVAL.');
const TO_ALL_NODES = ['request_policy:all_nodes', 'response_policy:all_succeeded'];
const [KEYS_HASH, ARGV_HASH] = ['KEYS', 'ARGV'].map(hashString);

function flagsOfSource(args: Args): ScriptFlag {
  const source = args.bytes(1);
  return source.length > 0 && source.at(0) === NUMBER_SIGN ? readScriptFlags(stringAt(args, 1)) : ScriptFlag.Undeclared;
}

export function scriptCommands(runner: Runner, cache: ScriptCache, globals: () => Table): Family {
  function setArguments(keys: Table | undefined, others: Table | undefined): void {
    globals().setField('KEYS', KEYS_HASH, keys);
    globals().setField('ARGV', ARGV_HASH, others);
  }

  function scriptOf(call: Call): Script {
    const known = cache.withSource(stringBytesAt(call.args, 1));
    if (known) return known;
    const source = stringAt(call.args, 1);
    return runner.compileFor(call, 'SCRIPT', () => cache.loadEvictable(source));
  }

  function evaluate(call: Call, keysEnd: number, script: Script | undefined): void {
    const { args } = call;
    if (!script) throw NO_SCRIPT;
    cache.noteUse(script);
    const keys = listOf(args, FIRST_KEY_INDEX, keysEnd);
    setArguments(keys, listOf(args, keysEnd, args.count));
    runner.run(call, script, keys, NOTHING);
    setArguments(undefined, undefined);
  }

  return family({ group: 'scripting', categories: ['scripting'] }, [
    ...withReadOnlyForm({
      name: 'eval',
      since: '2.6.0',
      subject: 'script',
      summary: 'Runs a Lua script, with no other command in between.',
      findFlags: flagsOfSource,
      run: (call) => evaluate(call, endOfKeys(call.args), scriptOf(call)),
    }),
    ...withReadOnlyForm({
      name: 'evalsha',
      since: '2.6.0',
      subject: 'sha1',
      summary: 'Runs the cached script that has this SHA-1.',
      findFlags: (args) => cache.withSha(args.bytes(1))?.flags,
      run(call) {
        if (call.args.bytes(1).length !== SHA_LENGTH) throw NO_SCRIPT;
        evaluate(call, endOfKeys(call.args), cache.withSha(call.args.bytes(1)));
      },
    }),
    {
      name: 'script',
      arity: -2,
      flags: Flag.None,
      categories: [],
      since: '2.6.0',
      syntax: '',
      summary: 'Manages Lua scripts.',
    },
    {
      name: 'script|debug',
      arity: 3,
      flags: Flag.NoScript,
      since: '3.2.0',
      syntax: '<YES | SYNC | NO>',
      summary:
        'There is no debugger. After SYNC or NO, scripts run as usual. YES, which would undo writes, is refused.',
      run({ args, reply }) {
        if (args.is(2, 'yes')) throw new CommandError('ERR The Lua debugger is not supported');
        if (!args.is(2, 'sync') && !args.is(2, 'no')) throw new CommandError('ERR Use SCRIPT DEBUG YES/SYNC/NO');
        reply.ok();
      },
    },
    {
      name: 'script|exists',
      arity: -3,
      flags: Flag.NoScript,
      tips: ['request_policy:all_shards', 'response_policy:agg_logical_and'],
      since: '2.6.0',
      syntax: 'sha1 [sha1 ...]',
      summary: 'Tells which of these scripts are in the cache.',
      run({ args, reply }) {
        reply.array(args.count - 2);
        for (let index = 2; index < args.count; index++) reply.integer(cache.withSha(args.bytes(index)) ? 1 : 0);
      },
    },
    {
      name: 'script|show',
      arity: 3,
      flags: Flag.NoScript | Flag.Stale,
      since: '8.0.0',
      syntax: 'sha1',
      summary: 'Gives the text of a script in the cache, as in Valkey.',
      run({ args, reply }) {
        const script = cache.withSha(args.bytes(2));
        if (script === undefined) throw new CommandError('NOSCRIPT No matching script.');
        reply.text(script.source);
      },
    },
    {
      name: 'script|flush',
      arity: -2,
      flags: Flag.NoScript,
      tips: TO_ALL_NODES,
      since: '2.6.0',
      syntax: '[ASYNC | SYNC]',
      summary: 'Empties the cache of scripts.',
      run({ args, reply }) {
        if (!hasFlushMode(args)) throw new CommandError('ERR SCRIPT FLUSH only support SYNC|ASYNC option');
        cache.flush();
        reply.ok();
      },
    },
    killCommand(runner, 'SCRIPT', '2.6.0'),
    {
      name: 'script|load',
      arity: 3,
      flags: Flag.NoScript | Flag.Stale,
      tips: TO_ALL_NODES,
      since: '2.6.0',
      syntax: 'script',
      summary: 'Compiles a script, keeps it until SCRIPT FLUSH, and gives its SHA-1.',
      run: (call) => call.reply.text(runner.compileFor(call, 'SCRIPT', () => cache.load(stringAt(call.args, 2))).name),
    },
    helpFor('script', '5.0.0'),
  ]);
}
