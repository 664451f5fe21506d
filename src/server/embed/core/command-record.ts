import type { Args } from '../../../core/command/args.ts';
import type { Command } from '../../../core/command/command.ts';
import type { Selection } from './selection.ts';

const MAX_BYTES = 256 * 1024 * 1024;
/** What a word takes on the heap, beside its text. */
const WORD_BYTES = 48;

/** The commands that clients have sent, for a test to look at. */
export class CommandRecord {
  private readonly commands: string[][] = [];
  private sizeBytes = 0;

  constructor(private readonly selection: Selection) {}

  note(command: Command | undefined, args: Args): void {
    if (this.sizeBytes > MAX_BYTES || !this.selection(command, args)) return;
    const words = args.range(0);
    this.sizeBytes = words.reduce((sum, { length }) => sum + WORD_BYTES + length, this.sizeBytes);
    if (this.sizeBytes > MAX_BYTES) {
      this.commands.length = 0;
    } else {
      const [name, ...rest] = words.map((word) => word.toBuffer().toString());
      this.commands.push([name.toUpperCase(), ...rest]);
    }
  }

  read(): string[][] {
    if (this.sizeBytes <= MAX_BYTES) return this.commands;
    throw new Error(`The record has passed ${MAX_BYTES / 1024 ** 2} MB. Record fewer commands, or start it again`);
  }
}
