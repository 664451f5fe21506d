/** Sets of slots as the commands and notices of a migration spell them. */

import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import { Args } from '../../core/command/args.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { SlotSet } from '../bus/slot-set.ts';

const INVALID_SLOT = new CommandError('ERR Invalid or out of range slot');

export function slotAt(args: Args, index: number): number {
  return args.integerBetween(index, 0, SLOT_COUNT - 1, INVALID_SLOT);
}

/** Reads pairs of a first and a last slot, from an argument to the end. */
export function readSlotRanges(args: Args, from: number): SlotSet {
  const chosen = new Set<number>();
  for (let index = from; index + 1 < args.count; index += 2) {
    const [first, last] = [slotAt(args, index), slotAt(args, index + 1)];
    if (first > last) throw new CommandError(`ERR start slot number ${first} is greater than end slot number ${last}`);
    for (let slot = first; slot <= last; slot++) {
      if (chosen.has(slot)) throw new CommandError(`ERR Slot ${slot} specified multiple times`);
      chosen.add(slot);
    }
  }
  return SlotSet.EMPTY.with([...chosen]);
}

/** As `3-3 7-9`. */
export function formatSlotRanges({ ranges }: SlotSet): string {
  return ranges.map((range) => range.join('-')).join(' ');
}

/** The reverse. Throws CommandError. */
export function parseSlotRanges(text: string): SlotSet {
  return readSlotRanges(Args.of(text.split(/[ -]/, 2 * SLOT_COUNT)), 0);
}
