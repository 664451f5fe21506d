import { stringCommands } from '../../core/commands/strings.ts';
import type { Core } from '../../core/core.ts';

export function attachStrings({ commands }: Core): void {
  commands.add(stringCommands);
}
