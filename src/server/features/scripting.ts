import { lazily } from '../../core/common/lazily.ts';
import type { Core } from '../../core/core.ts';
import type { InfoFields } from '../../core/execution/info.ts';
import { humanBytes } from '../../core/execution/info-numbers.ts';
import { type FunctionParts, functionCommands } from '../../scripting/function-commands.ts';
import { FunctionRegistry } from '../../scripting/function-registry.ts';
import { KeptMemory } from '../../scripting/kept-memory.ts';
import { LibraryLoader } from '../../scripting/library-loader.ts';
import { V8_BYTES_PER_CODE_BYTE } from '../../scripting/lua/compiler/compile.ts';
import { unmetered } from '../../scripting/lua/meter.ts';
import { createGlobals, EVAL_ONLY_API } from '../../scripting/redis-api.ts';
import { Runner } from '../../scripting/runner.ts';
import { ScriptCache } from '../../scripting/script-cache.ts';
import { scriptCommands } from '../../scripting/script-commands.ts';

/** What other features need of scripting. */
export type Scripting = FunctionParts;

/** A server that runs no scripts never builds their libraries. */
function onFirstScript<T>(make: () => T): () => T {
  return lazily(() => unmetered(make));
}

/** The "VM" figures are the size of the compiled code. What a script allocates is garbage once it ends. */
function memoryFields(cache: ScriptCache, { libraries, functionCount, sourceBytes }: FunctionRegistry): InfoFields {
  const compiledBytes = libraries.reduce((sum, library) => sum + library.compiledBytes, 0);
  return {
    used_memory_lua: cache.compiledBytes,
    used_memory_vm_eval: cache.compiledBytes,
    used_memory_lua_human: humanBytes(cache.compiledBytes),
    used_memory_scripts_eval: cache.sourceBytes,
    number_of_cached_scripts: cache.size,
    number_of_functions: functionCount,
    number_of_libraries: libraries.length,
    used_memory_vm_functions: compiledBytes,
    used_memory_vm_total: cache.compiledBytes + compiledBytes,
    used_memory_vm_total_human: humanBytes(cache.compiledBytes + compiledBytes),
    used_memory_functions: sourceBytes,
    used_memory_scripts: cache.sourceBytes + sourceBytes,
    used_memory_scripts_human: humanBytes(cache.sourceBytes + sourceBytes),
  };
}

export function attachScripting(core: Core): Scripting {
  const { commands, debug, info, log } = core;
  const runner = new Runner(core);
  const globals = onFirstScript(() => createGlobals(runner, log, EVAL_ONLY_API));
  const cache = new ScriptCache(globals);
  const functions = new FunctionRegistry(onFirstScript(() => new LibraryLoader(runner, log)));
  const { memory } = core.keyspace.context;
  const otherBytes = () => memory.usedBytes + cache.compiledBytes * V8_BYTES_PER_CODE_BYTE;
  const kept = new KeptMemory(core.clock, core.config.setting('lua-memory-limit'), otherBytes);
  const scripting = { runner, functions, kept };
  commands.add(scriptCommands(runner, cache, globals), functionCommands(scripting));

  memory.track('lua.caches', () => cache.sourceBytes);
  memory.track('functions.caches', () => functions.sourceBytes);
  info.add('memory', () => memoryFields(cache, functions));
  info.add('stats', () => ({ evicted_scripts: cache.evictedCount }));
  info.reset.add(() => {
    cache.evictedCount = 0;
  });
  debug.add({
    name: 'set-disable-deny-scripts',
    arity: 3,
    syntax: '<0 | 1>',
    summary: 'With 1, lets scripts run the commands that are otherwise denied to them.',
    run({ args, reply }) {
      runner.scriptClient.allowsAnyCommand = args.integer(2) !== 0;
      reply.ok();
    },
  });
  return scripting;
}
