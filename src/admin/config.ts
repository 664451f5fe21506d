import { matchesGlob } from '../bytes/glob.ts';
import { MAX_SPLIT_BYTES } from '../bytes/quoting.ts';
import { Slice } from '../bytes/slice.ts';
import { encodeUtf8 } from '../bytes/text.ts';
import { ChangeRefused, type Config, type Setting } from '../config/config.ts';
import { rewriteConfigFile } from '../config/rewrite.ts';
import type { Args } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, echoed, SYNTAX_ERROR } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import { allows } from './protection.ts';

export const ADMIN = Flag.Admin | Flag.NoScript | Flag.Loading | Flag.Stale;
const EVERY_NODE = ['request_policy:all_nodes', 'response_policy:all_succeeded'];
/** A pattern is matched against every directive's name. */
const MAX_PATTERN_BYTES = 4096;

function settingAt(config: Config, args: Args, index: number): Setting<unknown> | undefined {
  const setting = config.settings.get(args.word(index));
  return setting?.directive.fileOnly ? undefined : setting;
}

/** A plain name is answered as the client spelled it. */
function findSettings(config: Config, args: Args): Map<string, string> {
  const found = new Map<string, [string, string]>();
  for (let at = 2; at < args.count; at++) {
    const named = settingAt(config, args, at);
    if (named && !found.has(args.word(at))) found.set(args.word(at), [args.text(at), named.text]);
    if (named || args.bytes(at).length > MAX_PATTERN_BYTES || !/[*?[]/.test(args.text(at))) continue;
    for (const [name, { directive, text }] of config.settings) {
      const isListed = !directive.hidden && !directive.fileOnly && !found.has(name);
      if (isListed && matchesGlob(args.bytes(at), Slice.of(name), true)) found.set(name, [name, text]);
    }
  }
  return new Map(found.values());
}

function setFailed(name: string, reason: string): CommandError {
  return new CommandError(`ERR CONFIG SET failed (possibly related to argument '${name}') - ${reason}`);
}

function readChanges(config: Config, { args, client }: Call): Map<Setting<unknown>, string> {
  if (args.count % 2 !== 0) throw SYNTAX_ERROR;
  const changes = new Map<Setting<unknown>, string>();
  for (let at = 2; at < args.count; at += 2) {
    const name = echoed(args.bytes(at));
    const setting = settingAt(config, args, at);
    if (!setting) throw new CommandError(`ERR Unknown option or number of arguments for CONFIG SET - '${name}'`);
    if (setting.directive.immutable) throw setFailed(name, "can't set immutable config");
    if (setting.directive.protected && !allows(config.get('enable-protected-configs'), client))
      throw setFailed(name, "can't set protected config");
    if (changes.has(setting)) throw setFailed(name, 'duplicate parameter');
    if (args.bytes(at + 1).length > MAX_SPLIT_BYTES) throw setFailed(name, `longer than ${MAX_SPLIT_BYTES} bytes`);
    changes.set(setting, args.text(at + 1));
  }
  return changes;
}

export function configCommands({ config, info, log }: Core): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'config',
      arity: -2,
      flags: Flag.None,
      since: '2.0.0',
      syntax: '',
      summary: 'Reads and changes the configuration.',
    },
    {
      name: 'config|get',
      arity: -3,
      flags: ADMIN,
      since: '2.0.0',
      syntax: 'parameter [parameter ...]',
      summary: 'Gives the directives that match any of the patterns, with their values.',
      run({ args, reply }) {
        reply.value(findSettings(config, args));
      },
    },
    {
      name: 'config|set',
      arity: -4,
      flags: ADMIN,
      since: '2.0.0',
      tips: EVERY_NODE,
      syntax: 'parameter value [parameter value ...]',
      summary: 'Changes directives: all of them, or none.',
      findSecrets: (args) =>
        args
          .range(0)
          .flatMap((_, at) => (at % 2 === 0 && settingAt(config, args, at)?.directive.sensitive ? [at + 1] : [])),
      run(call) {
        try {
          config.change(readChanges(config, call));
        } catch (error) {
          throw error instanceof ChangeRefused ? setFailed(error.setting.name, error.message) : error;
        }
        call.reply.ok();
      },
    },
    {
      name: 'config|resetstat',
      arity: 2,
      flags: ADMIN,
      since: '2.0.0',
      tips: EVERY_NODE,
      syntax: '',
      summary: 'Sets the counters of INFO back to zero.',
      run({ reply }) {
        info.reset.emit();
        reply.ok();
      },
    },
    {
      name: 'config|rewrite',
      arity: 2,
      flags: ADMIN,
      since: '2.8.0',
      tips: EVERY_NODE,
      syntax: '',
      summary: 'Brings the config file up to date, keeping its comments.',
      run({ reply }) {
        if (config.path === '') throw new CommandError('ERR The server is running without a config file');
        try {
          rewriteConfigFile(config);
        } catch (error) {
          log.warning(`CONFIG REWRITE failed: ${(error as Error).message}`);
          throw new CommandError(`ERR Rewriting config file: ${encodeUtf8((error as Error).message)}`);
        }
        log.notice('CONFIG REWRITE executed with success.');
        reply.ok();
      },
    },
    helpFor('config', '5.0.0'),
  ]);
}
