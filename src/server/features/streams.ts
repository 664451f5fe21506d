import { streamCommands } from '../../core/commands/streams/index.ts';
import type { Core } from '../../core/core.ts';

export function attachStreams({ commands, blocking }: Core): void {
  commands.add(streamCommands(blocking));
}
