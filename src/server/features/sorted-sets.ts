import { family } from '../../core/commands/command.ts';
import { placeCommands } from '../../core/commands/geo/places.ts';
import { searchCommands } from '../../core/commands/geo/searches.ts';
import { algebraCommands } from '../../core/commands/sorted-sets/algebra.ts';
import { browsingCommands } from '../../core/commands/sorted-sets/browsing.ts';
import { memberCommands } from '../../core/commands/sorted-sets/members.ts';
import { popCommands } from '../../core/commands/sorted-sets/pops.ts';
import { rangeCommands } from '../../core/commands/sorted-sets/ranges.ts';
import type { Core } from '../../core/core.ts';

export function attachSortedSets({ commands, blocking }: Core): void {
  const declarations = [memberCommands, rangeCommands, popCommands(blocking), algebraCommands, browsingCommands];
  commands.add(family({ group: 'sorted-set', categories: ['sortedset'] }, declarations.flat()));
  commands.add(family({ group: 'geo', categories: ['geo'] }, [...placeCommands, ...searchCommands]));
}
