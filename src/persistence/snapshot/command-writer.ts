/** Commands in RESP, for the base of an AOF. */

import { Slice } from '../../bytes/slice.ts';
import { toSlice } from '../../core/command/args.ts';
import type { CommandOutput, CommandPart } from '../../core/keyspace/type-definition.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';

const ELEMENTS_PER_COMMAND = 64;

export function writeLine(out: RdbOutput, line: string): void {
  out.raw(Slice.of(`${line}\r\n`));
}

function writeArguments(out: RdbOutput, parts: readonly CommandPart[]): void {
  for (const bytes of parts.map(toSlice)) {
    writeLine(out, `$${bytes.length}`);
    out.raw(bytes);
    writeLine(out, '');
  }
}

/** `laterCount` more arguments are the caller's to write. */
export function writeCommand(out: RdbOutput, parts: readonly CommandPart[], laterCount = 0): void {
  writeLine(out, `*${parts.length + laterCount}`);
  writeArguments(out, parts);
}

export class KeyCommands implements CommandOutput {
  constructor(
    private readonly out: RdbOutput,
    private readonly key: Slice,
  ) {}

  command(name: string, parts: readonly CommandPart[]): void {
    writeCommand(this.out, [name, this.key, ...parts]);
  }

  batches(name: string, count: number): (...parts: CommandPart[]) => void {
    let writtenCount = 0;
    return (...parts) => {
      if (writtenCount % ELEMENTS_PER_COMMAND === 0) {
        writeCommand(this.out, [name, this.key], Math.min(count - writtenCount, ELEMENTS_PER_COMMAND) * parts.length);
      }
      writeArguments(this.out, parts);
      writtenCount++;
    };
  }

  longCommand(name: string, length: number): RdbOutput {
    writeCommand(this.out, [name, this.key], 1);
    writeLine(this.out, `$${length}`);
    return this.out;
  }
}
