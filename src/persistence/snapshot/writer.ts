/** The work of the writer process. */

import type { Slice } from '../../bytes/slice.ts';
import { attempt, type Disk, isSystemError, reasonOf } from '../disk.ts';
import { decodeOrder } from './codec.ts';
import { createFile } from './create-file.ts';
import type { Order, Outcome } from './messages.ts';
import { FrameKind } from './messages.ts';
import { RecordDecoder } from './records.ts';
import type { SnapshotFile } from './snapshot-file.ts';

/** Writes one file after another. It never gives one its final name, so it can be killed at any moment. */
export class Writer {
  private path = '';
  private file: SnapshotFile | undefined = undefined;
  private decoder: RecordDecoder | undefined = undefined;

  constructor(
    private readonly disk: Disk,
    private readonly answer: (outcome: Outcome) => void,
  ) {}

  receive(kind: FrameKind, body: Slice): void {
    try {
      if (kind === FrameKind.Records) this.decoder?.decode(body);
      else this.obey(decodeOrder(body.toBuffer()));
    } catch (error) {
      this.abort();
      if (!isSystemError(error)) throw error;
      this.answer({ path: this.path, failure: reasonOf(error) });
    }
  }

  abort(): void {
    attempt(() => this.file?.discard());
    this.file = this.decoder = undefined;
  }

  private obey(order: Order): void {
    if (order.type === 'begin') {
      this.path = order.plan.path;
      this.file = createFile(this.disk, order.plan);
      this.decoder = new RecordDecoder(this.file);
    } else if (order.type === 'abort') {
      this.abort();
      // The file may have been finished by the time the core gave up.
      attempt(() => this.disk.remove(this.path));
    } else if (this.file) {
      this.file.finish();
      this.file = this.decoder = undefined;
      this.answer({ path: this.path });
    }
  }
}
