import { close, fstatSync, openSync, readSync } from 'node:fs';
import { Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';

const PIECE_BYTES = 128 * 1024;

/** A snapshot's file, which can be read while it is being written. Its methods may throw the system's errors. */
export class GrowingFile {
  isWhole = false;
  private descriptor: number | undefined = undefined;
  private readonly buffer = Region.allocate(PIECE_BYTES);

  constructor(protected readonly path: string) {}

  get sizeBytes(): number {
    return fstatSync(this.open()).size;
  }

  /** From now on it is held open, so its name may go. */
  complete(): void {
    this.open();
    this.isWhole = true;
  }

  /** The next part of what there is from this offset on. Valid until the next call. */
  read(offset: number): Slice {
    return new Slice().set(this.buffer, 0, readSync(this.open(), this.buffer.bytes, 0, PIECE_BYTES, offset));
  }

  close(): void {
    // The last close frees the file's blocks, which takes long.
    if (this.descriptor !== undefined) close(this.descriptor, () => {});
  }

  private open(): number {
    this.descriptor ??= openSync(this.path, 'r');
    return this.descriptor;
  }
}
