import { slotOf } from '../../bytes/hash-slot.ts';
import type { Args } from '../../core/command/args.ts';
import type { CommandTable } from '../../core/command/command-table.ts';
import { ANY_DATABASE, Audience, FeedStream } from '../../core/command/write-feed.ts';
import type { SlotSet } from '../bus/slot-set.ts';

/** The writes to some slots. It has no transactions, since nobody sees the keys until all have arrived. */
export class SlotFeed extends FeedStream {
  constructor(
    private readonly commands: CommandTable,
    private readonly slots: SlotSet,
  ) {
    super(Audience.All);
  }

  /** In a cluster, all the keys of a write are in one slot. */
  override write(_databaseIndex: number, args: Args): void {
    const { commands } = this;
    const command = commands.find(args) ?? commands.resolve(commands.named(args.word(0)), args);
    const first = command?.findKeys(args)?.[0];
    if (first && this.slots.has(slotOf(args.bytes(first.index)))) super.write(ANY_DATABASE, args);
  }

  override endUnit(): void {
    super.endUnit(false);
  }
}
