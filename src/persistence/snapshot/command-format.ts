import { Slice } from '../../bytes/slice.ts';
import { Crc64 } from '../../core/rdb/crc64.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import { versionFor } from '../../core/rdb/format.ts';
import { PAYLOAD_FRAME_BYTES } from '../rdb/payload.ts';
import { writeCommand, writeLine } from './command-writer.ts';
import type { HeldValue } from './held-value.ts';
import { AS_COMMANDS } from './records.ts';
import type { FileFormat, SnapshotFile } from './snapshot-file.ts';

/** A snapshot as the commands that build it: the base of an AOF with `aof-use-rdb-preamble no`. */
export class CommandFormat implements FileFormat {
  readonly compresses = false;

  constructor(private readonly file: SnapshotFile) {
    const { plan, out } = file;
    if (plan.unixSeconds !== undefined) writeLine(out, `#TS:${plan.unixSeconds}`);
    for (const source of plan.libraries)
      writeCommand(out, ['FUNCTION', 'LOAD', ...(plan.isPartial ? ['REPLACE'] : []), source]);
    for (const command of plan.modules.commands) writeCommand(out, command);
  }

  select(dbIndex: number): void {
    writeCommand(this.file.out, ['SELECT', dbIndex]);
  }

  writeHeld(held: HeldValue): void {
    const { type } = held.head;
    if (type === AS_COMMANDS) held.drain(this.file.append);
    else this.writeRestore(held, type);
  }

  end(): Slice {
    return this.file.out.take();
  }

  private writeRestore(held: HeldValue, type: RdbType): void {
    const { out, append } = this.file;
    const crc = new Crc64();
    const appendSummed = (bytes: Slice): void => {
      crc.update(bytes);
      append(bytes);
    };
    writeCommand(out, ['RESTORE', held.head.key, 0], 1);
    writeLine(out, `$${held.sizeBytes + PAYLOAD_FRAME_BYTES}`);
    appendSummed(Slice.of(String.fromCharCode(type)));
    held.drain(appendSummed);
    appendSummed(Slice.of(String.fromCharCode(versionFor(type), 0)));
    append(crc.toBytes());
    writeLine(out, '');
  }
}
