import type { Core } from '../../core/core.ts';
import { streamCommands } from '../../types/stream/commands/index.ts';

export function attachStreams({ commands, blocking }: Core): void {
  commands.add(streamCommands(blocking));
}
