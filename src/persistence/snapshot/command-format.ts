import { Slice } from '../../bytes/slice.ts';
import { type Argument, toSlice } from '../../core/command/args.ts';
import { Crc64 } from '../../core/rdb/crc64.ts';
import { CHECKSUM_BYTES, PORTABLE_VERSION, RdbType } from '../../core/rdb/format.ts';
import type { RdbWriter } from '../../core/rdb/writer.ts';
import { elementBytesAt, HEADER_BYTES, readElement } from '../../core/structures/listpack-format.ts';
import { formatDouble } from '../../numbers/double.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import type { HeldValue } from './held-value.ts';
import type { KeyHead } from './sink.ts';
import { type FileFormat, type SnapshotFile, writeStreamElement } from './snapshot-file.ts';

const ELEMENTS_PER_COMMAND = 64;
const CRLF = Slice.of('\r\n');
const PAYLOAD_START = Slice.of(String.fromCharCode(RdbType.StreamWithActiveTimes));
const PAYLOAD_VERSION = Slice.of(String.fromCharCode(PORTABLE_VERSION, 0));

function writeLine(writer: RdbWriter, line: string): void {
  for (let index = 0; index < line.length; index++) writer.byte(line.charCodeAt(index));
  writer.raw(CRLF);
}

function writeArguments(writer: RdbWriter, parts: readonly Argument[]): void {
  for (const bytes of parts.map(toSlice)) {
    writeLine(writer, `$${bytes.length}`);
    writer.raw(bytes);
    writer.raw(CRLF);
  }
}

/** `laterCount` more arguments are the caller's to write. */
function writeCommand(writer: RdbWriter, parts: readonly Argument[], laterCount = 0): void {
  writeLine(writer, `*${parts.length + laterCount}`);
  writeArguments(writer, parts);
}

function elementsOf({ region, start, end }: Slice): Slice[] {
  const elements: Slice[] = [];
  for (let at = start + HEADER_BYTES; at < end - 1; at += elementBytesAt(region, at)) {
    elements.push(readElement(region, at, new Slice()).copy());
  }
  return elements;
}

/** Adds an element to the command under way, or begins the next command with it. */
function writeBatched(held: HeldValue, name: string, parts: readonly Argument[]): void {
  const { writtenCount, elementCount, head } = held;
  const writer = held.writerAt();
  if (writtenCount % ELEMENTS_PER_COMMAND === 0) {
    writeCommand(writer, [name, head.key], Math.min(elementCount - writtenCount, ELEMENTS_PER_COMMAND) * parts.length);
  }
  writeArguments(writer, parts);
}

/** A snapshot as the commands that build it: the base of an AOF with `aof-use-rdb-preamble no`. */
export class CommandFormat implements FileFormat {
  readonly compresses = false;

  constructor(private readonly file: SnapshotFile) {
    const { plan, out } = file;
    if (plan.unixSeconds !== undefined) writeLine(out, `#TS:${plan.unixSeconds}`);
    for (const source of plan.libraries) writeCommand(out, ['FUNCTION', 'LOAD', source]);
  }

  select(dbIndex: number): void {
    writeCommand(this.file.out, ['SELECT', dbIndex]);
  }

  whole(head: KeyHead, value: Slice): void {
    writeCommand(this.file.out, ['SET', head.key, value]);
    this.writeExpiry(head);
  }

  element(held: HeldValue, first: Slice, second: Slice, number: number): void {
    const { type, key, earliestMs } = held.head;
    if (type === RdbType.ListOfNodes) {
      writeCommand(held.writerAt(number), ['RPUSH', key, ...elementsOf(first)]);
    } else if (type === RdbType.StreamWithActiveTimes) {
      writeStreamElement(held.writerAt(), first, second);
    } else if (type === RdbType.Set || type === RdbType.SetIntset || type === RdbType.SetListpack) {
      writeBatched(held, 'SADD', [first]);
    } else if (type === RdbType.SortedSet || type === RdbType.SortedSetListpack) {
      writeBatched(held, 'ZADD', [formatDouble(number), first]);
    } else if (earliestMs === NEVER) {
      writeBatched(held, 'HMSET', [first, second]);
    } else {
      const writer = held.writerAt();
      writeCommand(writer, ['HMSET', key, first, second]);
      if (number !== NEVER) writeCommand(writer, ['HPEXPIREAT', key, number, 'FIELDS', 1, first]);
    }
  }

  collection(held: HeldValue): void {
    if (held.head.type === RdbType.StreamWithActiveTimes) this.writeRestore(held);
    else held.drain(this.file.append);
    this.writeExpiry(held.head);
  }

  end(): Slice {
    return this.file.out.take();
  }

  /** No other command gives a stream back exactly, with its consumers' times and its pending entries that are gone. */
  private writeRestore(held: HeldValue): void {
    const { out, append } = this.file;
    const crc = new Crc64();
    const appendSummed = (bytes: Slice): void => {
      crc.update(bytes);
      append(bytes);
    };
    writeCommand(out, ['RESTORE', held.head.key, 0], 1);
    writeLine(out, `$${PAYLOAD_START.length + held.sizeBytes + PAYLOAD_VERSION.length + CHECKSUM_BYTES}`);
    appendSummed(PAYLOAD_START);
    held.drain(appendSummed);
    appendSummed(PAYLOAD_VERSION);
    append(crc.toBytes());
    append(CRLF);
  }

  private writeExpiry({ key, expiry }: KeyHead): void {
    if (expiry !== undefined) writeCommand(this.file.out, ['PEXPIREAT', key, expiry]);
  }
}
