import { type Family, family } from '../../../core/command/command.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import type { Alarm } from './claiming.ts';
import { deletingCommands } from './deleting.ts';
import { groupCommands } from './groups.ts';
import { idempotenceCommands } from './idempotence.ts';
import { informationCommands } from './information.ts';
import { pendingCommands } from './pending.ts';
import { rangeCommands } from './ranges.ts';
import { readingCommands } from './reading.ts';
import { releasingCommand } from './releasing.ts';
import { writingCommands } from './writing.ts';

export function streamCommands(blocking: Blocking, alarm: Alarm): Family {
  return family({ group: 'stream', categories: ['stream'] }, [
    ...writingCommands,
    ...deletingCommands,
    ...rangeCommands,
    ...readingCommands(blocking, alarm),
    ...pendingCommands(blocking),
    releasingCommand(blocking),
    ...idempotenceCommands,
    ...groupCommands(blocking),
    ...informationCommands,
  ]);
}
