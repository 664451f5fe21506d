import type { Slice } from '../../bytes/slice.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import { appendAll, type Disk } from '../disk.ts';
import { HeldValue, RunStore } from './held-value.ts';
import type { FilePlan, KeyHead, SnapshotSink } from './sink.ts';

const WRITE_BYTES = 256 * 1024;
/** Syncing as it goes keeps the last sync short, and with it the wait of anything else that syncs. */
const SYNC_BYTES = 32 * 1024 ** 2;

/** What one format makes of a snapshot's content. It writes to the file's `out`. */
export interface FileFormat {
  /** Whether held elements are compressed. */
  readonly compresses: boolean;
  select(dbIndex: number): void;
  whole(head: KeyHead, value: Slice): void;
  element(held: HeldValue, first: Slice, second: Slice, number: number): void;
  /** Writes a collection whose elements have all come. */
  collection(held: HeldValue): void;
  /** The last bytes of the file. */
  end(): Slice;
}

/** An element of a stream is the same in both formats. */
export function writeStreamElement(writer: RdbWriter, masterId: Slice, bytes: Slice): void {
  if (masterId.length === 0) {
    writer.raw(bytes);
  } else {
    writer.string(masterId);
    writer.string(bytes);
  }
}

/** A snapshot's file while it is being written. Any call may throw the system's error; then call `discard`. */
export class SnapshotFile implements SnapshotSink {
  readonly out: RdbWriter;
  private readonly format: FileFormat;
  private readonly held = new Map<number, HeldValue>();
  private readonly runs: RunStore;
  private readonly fd: number;
  private isOpen = true;
  private dbIndex = -1;
  private unsyncedBytes = 0;

  constructor(
    private readonly disk: Disk,
    readonly plan: FilePlan,
    Format: new (file: SnapshotFile) => FileFormat,
  ) {
    this.out = new RdbWriter(plan);
    this.format = new Format(this);
    this.runs = new RunStore(disk, `${plan.path}-overflow`);
    this.fd = disk.create(plan.path);
  }

  whole(head: KeyHead, value: Slice): void {
    this.select(head.dbIndex);
    this.format.whole(head, value);
    this.writeIfFull();
  }

  open(id: number, head: KeyHead, elementCount: number): void {
    this.held.set(id, new HeldValue(head, elementCount, this.runs, this.format.compresses));
  }

  element(id: number, first: Slice, second: Slice, number: number): void {
    this.format.element(this.held.get(id) as HeldValue, first, second, number);
  }

  close(id: number): void {
    const held = this.held.get(id) as HeldValue;
    this.held.delete(id);
    // A wrong count would make the rest of the file unreadable, and nobody would know until it was needed.
    if (held.writtenCount !== held.elementCount && held.head.type !== RdbType.StreamWithActiveTimes) {
      throw new Error(`A value of ${held.elementCount} elements came with ${held.writtenCount}`);
    }
    this.select(held.head.dbIndex);
    this.format.collection(held);
    this.writeIfFull();
  }

  readonly append = (bytes: Slice): void => {
    this.out.raw(bytes);
    this.writeIfFull();
  };

  /** Returns once the whole file is on disk. */
  finish(): void {
    appendAll(this.disk, this.fd, this.format.end().toBuffer());
    this.disk.sync(this.fd);
    this.release();
  }

  discard(): void {
    this.disk.remove(this.plan.path);
    this.release();
  }

  private release(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.runs.close();
    this.disk.close(this.fd);
  }

  private select(dbIndex: number): void {
    if (dbIndex !== this.dbIndex) this.format.select(dbIndex);
    this.dbIndex = dbIndex;
  }

  private writeIfFull(): void {
    const { out, disk, fd } = this;
    if (out.pendingBytes < WRITE_BYTES) return;
    this.unsyncedBytes += out.pendingBytes;
    appendAll(disk, fd, out.take().toBuffer());
    if (this.unsyncedBytes < SYNC_BYTES || !this.plan.syncsAsItGoes) return;
    this.unsyncedBytes = 0;
    disk.sync(fd);
  }
}
