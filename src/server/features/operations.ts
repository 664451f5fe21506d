import { existsElsewhere } from '../../admin/acl/absent-commands.ts';
import { configCommands } from '../../admin/config.ts';
import { attachDebug } from '../../admin/debug/debug.ts';
import { debugTools } from '../../admin/debug/debug-tools.ts';
import { hotKeyCommands } from '../../admin/hot-keys/commands.ts';
import { attachCommandInfo } from '../../admin/info/command-info.ts';
import { infoCommands } from '../../admin/info/commands.ts';
import { attachServerInfo } from '../../admin/info/server-info.ts';
import { attachThreadInfo } from '../../admin/info/thread-info.ts';
import { attachTrafficInfo } from '../../admin/info/traffic-info.ts';
import { introspectionCommands } from '../../admin/introspection.ts';
import { latencyCommands } from '../../admin/latency.ts';
import { moduleCommands } from '../../admin/modules.ts';
import { shutdownCommands } from '../../admin/shutdown-command.ts';
import { attachSlowLog } from '../../admin/slow-log.ts';
import { commandLogCommands, slowlogCommands } from '../../admin/slow-log-commands.ts';
import { stageCommands } from '../../admin/stages.ts';
import { TrafficMeter } from '../../admin/traffic-meter.ts';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { ConfigError } from '../../config/directive.ts';
import type { Core } from '../../core/core.ts';

export function attachOperations(core: Core): void {
  const { commands, debug } = core;
  const slowLog = attachSlowLog(core);
  const meter = new TrafficMeter(core.executor);
  commands.add(
    configCommands(core),
    infoCommands(core),
    moduleCommands(core),
    introspectionCommands(commands),
    slowlogCommands(slowLog),
    commandLogCommands(core, slowLog, meter),
    hotKeyCommands(core, meter),
    latencyCommands(core),
    stageCommands(core),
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
    if (words.length === 2 && !commands.named(name) && existsElsewhere(name)) continue;
    const refusal = words.length === 2 ? commands.rename(name, newName) : 'wrong number of arguments';
    if (refusal) throw new ConfigError(`rename-command ${name}: ${refusal}`);
  }
}
