import { connectionCommands } from '../../core/commands/connection.ts';
import type { Core } from '../../core/core.ts';

export function attachClients(core: Core): void {
  core.commands.add(connectionCommands(core));
}
