import type { Slice } from '../../bytes/slice.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import { appendAll, type Disk } from '../disk.ts';
import { HeldValue } from './held-value.ts';
import type { FilePlan } from './plan.ts';
import type { KeyHead } from './records.ts';
import { RunStore } from './run-store.ts';

const WRITE_BYTES = 256 * 1024;
/** Syncing as it goes keeps the last sync short, and with it the wait of anything else that syncs. */
const SYNC_BYTES = 32 * 1024 ** 2;

/** What one format makes of a snapshot's content. It writes to the file's `out`. */
export interface FileFormat {
  /** Whether held values are compressed. */
  readonly compresses: boolean;
  select(dbIndex: number): void;
  /** Writes what precedes a value that comes next. A format without this is sent held values alone. */
  beginKey?(head: KeyHead): void;
  /** Writes a key whose parts have all come. */
  writeHeld(held: HeldValue): void;
  /** The last bytes of the file. */
  end(): Slice;
}

/** A snapshot's file while it is being written. Any call may throw the system's error; then call `discard`. */
export class SnapshotFile {
  readonly out: RdbWriter;
  private readonly format: FileFormat;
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

  beginKey(head: KeyHead): void {
    this.select(head.dbIndex);
    this.format.beginKey?.(head);
  }

  hold(head: KeyHead): HeldValue {
    return new HeldValue(head, this.runs, this.format.compresses);
  }

  writeHeld(held: HeldValue): void {
    this.select(held.head.dbIndex);
    this.format.writeHeld(held);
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
    try {
      this.disk.remove(this.plan.path);
    } finally {
      this.release();
    }
  }

  writeIfFull(): void {
    const { out, disk, fd } = this;
    if (out.pendingBytes < WRITE_BYTES) return;
    this.unsyncedBytes += out.pendingBytes;
    appendAll(disk, fd, out.take().toBuffer());
    if (this.unsyncedBytes < SYNC_BYTES || !this.plan.syncsAsItGoes) return;
    this.unsyncedBytes = 0;
    disk.sync(fd);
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
}
