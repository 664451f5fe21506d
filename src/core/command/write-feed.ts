import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { moveBytes, writeText } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import {
  ASTERISK,
  CRLF_BYTES,
  DOLLAR,
  NUMBER_LINE_MAX_BYTES,
  writeCrlf,
  writeNumberLine,
} from '../../protocol/resp.ts';
import { Args } from './args.ts';

export enum Audience {
  None = 0,
  Aof = 1,
  Replicas = 2,
  All = 3,
}

/** In place of a database's index, for a command that belongs to none. */
export const ANY_DATABASE = -1;

const MULTI = '*1\r\n$5\r\nMULTI\r\n';
const EXEC = '*1\r\n$4\r\nEXEC\r\n';

/** Appends a command in RESP. */
export function encodeCommand(args: Args, buffer: ByteBuffer): void {
  let sizeBytes = NUMBER_LINE_MAX_BYTES;
  for (let index = 0; index < args.count; index++) {
    sizeBytes += NUMBER_LINE_MAX_BYTES + args.bytes(index).length + CRLF_BYTES;
  }
  buffer.reserve(sizeBytes);
  const { region } = buffer;
  let at = writeNumberLine(region, buffer.length, ASTERISK, args.count);
  for (let index = 0; index < args.count; index++) {
    const argument = args.bytes(index);
    at = writeNumberLine(region, at, DOLLAR, argument.length);
    argument.copyTo(region, at);
    at = writeCrlf(region, at + argument.length);
  }
  buffer.length = at;
}

/** The writes for one audience, in RESP, with SELECT and MULTI where they are needed. */
export class FeedStream {
  selectedDatabase = ANY_DATABASE;
  private buffer = new ByteBuffer();
  private takenBytes = 0;
  /** Where the writes of the unit in progress begin. */
  private unitStart = 0;
  private unitWriteCount = 0;

  constructor(readonly audience: Audience) {}

  /** How many bytes of whole units there have ever been. */
  get totalBytes(): number {
    return this.takenBytes + this.unitStart;
  }

  get waitingBytes(): number {
    return this.unitStart;
  }

  /** The whole units written since the last call. The bytes are valid until the next write. */
  take(): Slice {
    const { buffer, unitStart } = this;
    const all = buffer.toSlice();
    if (unitStart === buffer.length) {
      buffer.clear();
    } else if (unitStart > 0) {
      this.buffer = new ByteBuffer();
      this.buffer.append(all.sub(unitStart));
    }
    this.takenBytes += unitStart;
    this.unitStart = 0;
    return all.sub(0, unitStart);
  }

  /** Makes the next write select its database, for a reader that starts here. */
  forgetDatabase(): void {
    this.selectedDatabase = ANY_DATABASE;
  }

  write(databaseIndex: number, args: Args): void {
    if (databaseIndex !== ANY_DATABASE && databaseIndex !== this.selectedDatabase) {
      encodeCommand(Args.of(['SELECT', databaseIndex]), this.buffer);
      this.selectedDatabase = databaseIndex;
    }
    encodeCommand(args, this.buffer);
    this.unitWriteCount++;
  }

  endUnit(isAtomic: boolean): void {
    const { buffer, unitStart } = this;
    if (isAtomic && this.unitWriteCount > 1) {
      const unitEnd = buffer.extend(MULTI.length);
      moveBytes(buffer.region, unitStart, unitStart + MULTI.length, unitEnd - unitStart);
      writeText(MULTI, buffer.region, unitStart);
      buffer.appendText(EXEC);
    }
    this.unitStart = buffer.length;
    this.unitWriteCount = 0;
  }
}

/**
 * Every change to the data, as deterministic commands: what the AOF logs and replicas are sent.
 * A unit is all that one top-level command caused; if that is several writes, they become a transaction.
 */
export class WriteFeed {
  /** Who gets the writes of the running command. Scripts can narrow this, and loading turns it off. */
  audience = Audience.All;
  /** A batch ends once it has written so much. Where memory is scarce, that keeps the buffers small. */
  ripeBytes = Number.POSITIVE_INFINITY;
  private streams: FeedStream[] = [];

  get isRipe(): boolean {
    return this.streams.length > 0 && this.streams[0].waitingBytes >= this.ripeBytes;
  }

  get isActive(): boolean {
    return this.streams.length > 0;
  }

  /** The caller must take from the stream at the end of every batch, until it closes it. */
  open(audience: Audience): FeedStream {
    return this.attach(new FeedStream(audience));
  }

  /** The same, for a stream of the caller's making. */
  attach(stream: FeedStream): FeedStream {
    this.streams = [...this.streams, stream];
    return stream;
  }

  close(stream: FeedStream): void {
    this.streams = this.streams.filter((other) => other !== stream);
  }

  write(databaseIndex: number, args: Args, audience: Audience): void {
    for (const stream of this.streams) {
      if (stream.audience & audience & this.audience) stream.write(databaseIndex, args);
    }
  }

  endUnit(isAtomic: boolean): void {
    for (const stream of this.streams) stream.endUnit(isAtomic);
  }
}
