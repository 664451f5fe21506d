import { configCommands } from '../../core/commands/config.ts';
import { attachDebug } from '../../core/commands/debug.ts';
import { infoCommands } from '../../core/commands/info.ts';
import { shutdownCommands } from '../../core/commands/shutdown.ts';
import type { Core } from '../../core/core.ts';
import { attachServerInfo } from '../../core/stats/server-info.ts';

export function attachOperations(core: Core): void {
  core.commands.add(configCommands(core), infoCommands(core), shutdownCommands(core));
  attachServerInfo(core);
  attachDebug(core);
}
