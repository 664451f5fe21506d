import { family } from '../../core/command/command.ts';
import type { Core } from '../../core/core.ts';
import { algebraCommands } from '../../types/sorted-set/commands/algebra.ts';
import { browsingCommands } from '../../types/sorted-set/commands/browsing.ts';
import { placeCommands } from '../../types/sorted-set/commands/geo/places.ts';
import { searchCommands } from '../../types/sorted-set/commands/geo/searches.ts';
import { memberCommands } from '../../types/sorted-set/commands/members.ts';
import { popCommands } from '../../types/sorted-set/commands/pops.ts';
import { rangeCommands } from '../../types/sorted-set/commands/ranges.ts';

export function attachSortedSets({ commands, blocking }: Core): void {
  const declarations = [memberCommands, rangeCommands, popCommands(blocking), algebraCommands, browsingCommands];
  commands.add(family({ group: 'sorted-set', categories: ['sortedset'] }, declarations.flat()));
  commands.add(family({ group: 'geo', categories: ['geo'] }, [...placeCommands, ...searchCommands]));
}
