import { databaseCommands } from '../../core/commands/databases.ts';
import { keyCommands } from '../../core/commands/keys.ts';
import type { Core } from '../../core/core.ts';
import { attachKeyspaceInfo } from '../../core/stats/keyspace-info.ts';

export function attachKeyspace(core: Core): void {
  core.commands.add(keyCommands, databaseCommands);
  attachKeyspaceInfo(core);
}
