import { readSync } from 'node:fs';
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Disk } from '../disk.ts';
import { appendAll } from '../disk.ts';

const MAX_MEMORY_BYTES = 8 * 1024 ** 2;

/** Bytes of a held value that belong together. */
export interface Run {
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
