import { existsSync } from 'node:fs';
import { GrowingFile } from './growing-file.ts';
import type { Position } from './history.ts';

/** A snapshot for replicas, which each read it at their own pace. */
export class SyncFile extends GrowingFile {
  /** With a `mark` to end it, it can be sent before its length is known. */
  constructor(
    path: string,
    readonly position: Position,
    readonly mark: string | undefined,
  ) {
    super(path);
  }

  /** The writer makes the file some time after the cut. */
  get canBeSent(): boolean {
    return this.isWhole || (this.mark !== undefined && existsSync(this.path));
  }
}
