import { configCommands } from '../core/commands/config.ts';
import { connectionCommands } from '../core/commands/connection.ts';
import { databaseCommands } from '../core/commands/databases.ts';
import { infoCommands } from '../core/commands/info.ts';
import { keyCommands } from '../core/commands/keys.ts';
import { shutdownCommands } from '../core/commands/shutdown.ts';
import { stringCommands } from '../core/commands/strings.ts';
import type { Core } from '../core/core.ts';
import { attachKeyspaceInfo } from '../core/stats/keyspace-info.ts';
import { attachServerInfo } from '../core/stats/server-info.ts';

/** Gives a bare core its commands and features. */
export function attachFeatures(core: Core): void {
  const { commands } = core;
  commands.add(connectionCommands(core), configCommands(core), infoCommands(core), shutdownCommands(core));
  attachServerInfo(core);

  commands.add(keyCommands, databaseCommands);
  attachKeyspaceInfo(core);

  commands.add(stringCommands);
}
