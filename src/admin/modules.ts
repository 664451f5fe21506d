/** The modules of Redis 8 that built-in types stand for: how clients are told of them, and `loadmodule` lines. */

import { quote } from '../bytes/quoting.ts';
import { lowerCaseAscii } from '../bytes/slice.ts';
import type { Config, Setting } from '../config/config.ts';
import { ConfigError } from '../config/directive.ts';
import type { Family } from '../core/command/command.ts';
import { Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import type { Core } from '../core/core.ts';
import type { RedisModule } from '../core/keyspace/redis-module.ts';

type Parts = Pick<Core, 'config' | 'store'>;

function isNamedBy({ library }: RedisModule, [path]: readonly string[]): boolean {
  return library.test(lowerCaseAscii(path.split(/[/\\]/).at(-1) as string));
}

/** As MODULE LIST and HELLO give them. */
export function describeModules({ config, store }: Parts): ReplyValue {
  return [...store.types.modules].map((module) => {
    const [path = '', ...args] = config.get('loadmodule').find((words) => isNamedBy(module, words)) ?? [];
    return { name: module.name, ver: module.version, path, args };
  });
}

/** The `module` fields of INFO. */
export function moduleLines(modules: Iterable<RedisModule>): string[] {
  return [...modules].map(
    ({ name, version }) => `name=${name},ver=${version},api=1,filters=0,usedby=[],using=[],options=[]`,
  );
}

/** A directive that is given as well has the last word, since CONFIG REWRITE writes those. */
function applyArguments(config: Config, module: RedisModule, words: readonly string[]): void {
  const directives = new Map(Object.entries(module.arguments ?? {}));
  for (let at = 0; at < words.length; at += 2) {
    const name = directives.get(lowerCaseAscii(words[at]));
    if (!name) throw new ConfigError(`the built-in ${module.name} has no argument ${quote(words[at])}`);
    if (at + 1 === words.length) throw new ConfigError(`${quote(words[at])} needs a value`);
    const setting = config.setting(name) as Setting<unknown>;
    if (!setting.wasGiven) setting.parse([words[at + 1]], false);
  }
}

/** Takes the `loadmodule` lines, whose files are never opened. Throws ConfigError for any but a built-in module. */
export function acceptModuleLines(config: Config, modules: readonly RedisModule[]): void {
  for (const words of config.get('loadmodule')) {
    try {
      const module = modules.find((candidate) => isNamedBy(candidate, words));
      if (!module) throw new ConfigError('redthread cannot load modules, and this one is not built in');
      applyArguments(config, module, words.slice(1));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      throw new ConfigError(`'loadmodule ${quote(words[0])}': ${error.message}`);
    }
  }
}

export function moduleCommands(parts: Parts): Family {
  return family({ group: 'server', categories: [] }, [
    { name: 'module', arity: -2, flags: Flag.None, since: '4.0.0', syntax: '', summary: 'Commands about modules.' },
    {
      name: 'module|list',
      arity: 2,
      flags: Flag.Admin | Flag.NoScript,
      since: '4.0.0',
      tips: ['nondeterministic_output_order'],
      syntax: '',
      summary: "Lists those of Redis's modules that are built in.",
      run: ({ reply }) => reply.value(describeModules(parts)),
    },
    helpFor('module', '5.0.0'),
  ]);
}
