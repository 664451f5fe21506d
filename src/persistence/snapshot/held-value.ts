/** A collection must be in one piece in the file, but its elements arrive among other keys. They wait here. */
import { readSync } from 'node:fs';
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import { appendAll, type Disk } from '../disk.ts';
import { KeyHead } from './sink.ts';

const RUN_BYTES = 64 * 1024;
const MAX_MEMORY_BYTES = 8 * 1024 ** 2;

/** Encoded elements that belong together. */
interface Run {
  readonly place: number;
  readonly length: number;
  /** The bytes, or their offset in the overflow file. */
  readonly content: Slice | number;
}

/** Keeps runs in memory up to a limit, and the rest in a file with no name. */
export class RunStore {
  private memoryBytes = 0;
  private fileBytes = 0;
  private fd: number | undefined = undefined;
  private readonly readBack = new ByteBuffer();

  constructor(
    private readonly disk: Disk,
    private readonly path: string,
  ) {}

  keep(place: number, bytes: Slice): Run {
    const { length } = bytes;
    if (this.memoryBytes + length <= MAX_MEMORY_BYTES) {
      this.memoryBytes += length;
      return { place, length, content: bytes.copy() };
    }
    if (this.fd === undefined) {
      this.fd = this.disk.create(this.path);
      this.disk.remove(this.path);
    }
    appendAll(this.disk, this.fd, bytes.toBuffer());
    this.fileBytes += length;
    return { place, length, content: this.fileBytes - length };
  }

  /** Gives a run back, once. The bytes are valid until the next call. */
  take({ content, length }: Run): Slice {
    if (typeof content !== 'number') {
      this.memoryBytes -= length;
      return content;
    }
    const { readBack } = this;
    readBack.clear();
    readBack.extend(length);
    for (let done = 0; done < length; ) {
      done += readSync(this.fd as number, readBack.region.bytes, done, length - done, content + done);
    }
    return readBack.toSlice();
  }

  close(): void {
    if (this.fd !== undefined) this.disk.close(this.fd);
  }
}

export class HeldValue {
  readonly head = new KeyHead();
  /** How many elements have been written. */
  writtenCount = 0;
  private readonly writer: RdbWriter;
  private readonly runs: Run[] = [];
  private runPlace = 0;
  private nextPlace = 0;

  constructor(
    head: KeyHead,
    readonly elementCount: number,
    private readonly store: RunStore,
    compresses: boolean,
  ) {
    Object.assign(this.head, head, { key: head.key.copy() });
    this.writer = new RdbWriter({ compresses, hasChecksum: false });
  }

  get sizeBytes(): number {
    return this.runs.reduce((sum, { length }) => sum + length, this.writer.pendingBytes);
  }

  /** Where to write the next element. One that does not follow the last must say where it belongs. */
  writerAt(place = this.nextPlace): RdbWriter {
    if (place !== this.nextPlace || this.writer.pendingBytes >= RUN_BYTES) {
      this.endRun();
      this.runPlace = place;
    }
    this.nextPlace = place + 1;
    this.writtenCount++;
    return this.writer;
  }

  /** Hands over all that was written, in order. */
  drain(take: (bytes: Slice) => void): void {
    if (this.runs.length === 0) {
      take(this.writer.take());
      return;
    }
    this.endRun();
    for (const run of this.runs.sort((a, b) => a.place - b.place)) take(this.store.take(run));
  }

  private endRun(): void {
    if (this.writer.pendingBytes > 0) this.runs.push(this.store.keep(this.runPlace, this.writer.take()));
  }
}
