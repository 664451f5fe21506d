import { type Family, family } from '../../../core/command/command.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import { deletingCommands } from './deleting.ts';
import { groupCommands } from './groups.ts';
import { informationCommands } from './information.ts';
import { pendingCommands } from './pending.ts';
import { rangeCommands } from './ranges.ts';
import { readingCommands } from './reading.ts';
import { writingCommands } from './writing.ts';

export function streamCommands(blocking: Blocking): Family {
  return family({ group: 'stream', categories: ['stream'] }, [
    ...writingCommands,
    ...deletingCommands,
    ...rangeCommands,
    ...readingCommands(blocking),
    ...pendingCommands,
    ...groupCommands(blocking),
    ...informationCommands,
  ]);
}
