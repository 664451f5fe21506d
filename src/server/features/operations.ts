import { lowerCaseAscii } from '../../bytes/slice.ts';
import { ConfigError } from '../../config/directive.ts';
import { configCommands } from '../../core/commands/config.ts';
import { attachDebug } from '../../core/commands/debug.ts';
import { debugTools } from '../../core/commands/debug-tools.ts';
import { infoCommands } from '../../core/commands/info.ts';
import { introspectionCommands } from '../../core/commands/introspection.ts';
import { latencyCommands } from '../../core/commands/latency.ts';
import { shutdownCommands } from '../../core/commands/shutdown.ts';
import { slowlogCommands } from '../../core/commands/slowlog.ts';
import type { Core } from '../../core/core.ts';
import { attachCommandInfo } from '../../core/stats/command-info.ts';
import { attachServerInfo } from '../../core/stats/server-info.ts';
import { SlowLog } from '../../core/stats/slow-log.ts';
import { attachThreadInfo } from '../../core/stats/thread-info.ts';
import { attachTrafficInfo } from '../../core/stats/traffic-info.ts';

export function attachOperations(core: Core): void {
  const { commands, debug } = core;
  commands.add(
    configCommands(core),
    infoCommands(core),
    introspectionCommands(commands),
    slowlogCommands(new SlowLog(core)),
    latencyCommands(core),
    shutdownCommands(core),
  );
  attachServerInfo(core);
  attachTrafficInfo(core);
  attachThreadInfo(core);
  attachCommandInfo(core);
  attachDebug(core);
  debug.add(...debugTools(core));
}

/** Applies `rename-command`, once every command has been declared. */
export function renameCommands({ config, commands }: Core): void {
  for (const words of config.get('rename-command')) {
    const [name, newName] = words.map(lowerCaseAscii);
    const refusal = words.length === 2 ? commands.rename(name, newName) : 'wrong number of arguments';
    if (refusal) throw new ConfigError(`rename-command ${name}: ${refusal}`);
  }
}
