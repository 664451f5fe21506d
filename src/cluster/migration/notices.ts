/** What a replica is told of its master's migrations, by Redis, by redthread and by Valkey. */

import type { Args } from '../../core/command/args.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { SLOT_IMPORT_FIELD } from '../../persistence/rdb/loader.ts';
import { SlotSet } from '../bus/slot-set.ts';
import { parseSlotRanges, readSlotRanges } from './slot-ranges.ts';
import type { Transit } from './transit.ts';
import { Mark } from './transit.ts';

const REDIS_AUX_FIELD = 'cluster-asm-task';
const NOTICE = /^[^:]*:[^:]*:[^:]*:(import|migrate):([a-z-]+):([\d -]+)$/;

export class MasterNotices {
  /** The slots of each import of a Valkey master, by its name, which is all that the notice of its end gives. */
  private readonly valkeyImports = new Map<string, SlotSet>();

  constructor(private readonly transit: Transit) {}

  /** Takes a CLUSTER SYNCSLOTS from the master. Most kinds concern only the master itself, and are passed over. */
  hear(args: Args): void {
    if (args.count === 5 && args.is(2, 'conf') && args.is(3, 'asm-task')) {
      this.hearTask(args.text(4));
    } else if (args.is(2, 'establish') && args.is(5, 'name') && args.is(7, 'slotsrange')) {
      this.beginValkeyImport(args.text(6), readSlotRanges(args, 8));
    } else if (args.is(2, 'finish') && args.count > 6 && args.is(5, 'name')) {
      this.transit.mark(this.valkeyImports.get(args.text(6)) ?? SlotSet.EMPTY, Mark.Ended);
      this.valkeyImports.delete(args.text(6));
    }
  }

  /** Takes the aux fields of a snapshot that has just been loaded, which tell of the imports that were under way. */
  restart(aux: ReadonlyMap<string, string> = new Map()): void {
    this.valkeyImports.clear();
    this.transit.endAll();
    try {
      for (const [name, value] of aux) {
        if (name === REDIS_AUX_FIELD) this.hearTask(value);
        if (name.startsWith(SLOT_IMPORT_FIELD)) {
          this.beginValkeyImport(name.slice(SLOT_IMPORT_FIELD.length), parseSlotRanges(value));
        }
      }
    } catch (error) {
      // Slots that make no sense hide no keys.
      if (!(error instanceof CommandError)) throw error;
    }
  }

  private hearTask(notice: string): void {
    const [, operation, state, ranges] = NOTICE.exec(notice) ?? [];
    if (ranges === undefined) return;
    const endMark = operation === 'migrate' && state === 'completed' ? Mark.Departed : Mark.Ended;
    this.transit.mark(
      parseSlotRanges(ranges),
      ['completed', 'failed', 'canceled'].includes(state) ? endMark : Mark.Moving,
    );
  }

  private beginValkeyImport(name: string, slots: SlotSet): void {
    this.valkeyImports.set(name, slots);
    this.transit.mark(slots, Mark.Moving);
  }
}
