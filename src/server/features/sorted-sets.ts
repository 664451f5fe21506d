import { family } from '../../core/commands/command.ts';
import { memberCommands } from '../../core/commands/sorted-sets/members.ts';
import { rangeCommands } from '../../core/commands/sorted-sets/ranges.ts';
import type { Core } from '../../core/core.ts';

export function attachSortedSets({ commands }: Core): void {
  commands.add(family({ group: 'sorted-set', categories: ['sortedset'] }, [...memberCommands, ...rangeCommands]));
}
