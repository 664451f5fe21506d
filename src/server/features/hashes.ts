import { setAlgebraCommands } from '../../core/commands/set-algebra.ts';
import { setCommands } from '../../core/commands/sets.ts';
import type { Core } from '../../core/core.ts';

export function attachHashesAndSets({ commands }: Core): void {
  commands.add(setCommands, setAlgebraCommands);
}
