import { existsSync } from 'node:fs';
import { slotOf } from '../../bytes/hash-slot.ts';
import { Gauge } from '../../connection/gauges.ts';
import type { Client } from '../../core/clients/client.ts';
import { attempt } from '../../persistence/disk.ts';
import type { Snapshot } from '../../persistence/snapshot/snapshots.ts';
import { GrowingFile } from '../../replication/growing-file.ts';
import type { SlotSet } from '../bus/slot-set.ts';
import type { MigrationParts } from './parts.ts';

/** No more than this is handed to a connection that has not passed it on to the kernel. */
const WINDOW_BYTES = 1024 * 1024;
/** How often the file is looked at while it grows. */
const FOLLOW_MS = 5;

/** Has the keys of some slots written to a file as commands, and sends that while it grows. */
export class SnapshotSender {
  sentBytes = 0;
  private readonly path: string;
  private readonly file: GrowingFile;
  private readonly snapshot: Snapshot;
  private readonly follower: NodeJS.Timeout;
  private failure: Error | undefined = undefined;

  constructor(
    private readonly parts: MigrationParts,
    readonly client: Client,
    slots: SlotSet,
    onCut: () => void,
  ) {
    const { dumps, snapshots } = parts.persistence;
    this.path = dumps.temporaryPath();
    this.file = new GrowingFile(this.path);
    this.follower = setInterval(parts.loop.requestTurn, FOLLOW_MS);
    this.snapshot = snapshots.take({
      path: this.path,
      format: 'commands',
      selects: (key) => slots.has(slotOf(key)),
      onCut: () => void onCut(),
      onDone: (error) => {
        this.failure = error ?? attempt(() => this.file.complete());
      },
    });
  }

  /** Sends what there is, and returns whether that was all. Throws the system's error. */
  send(): boolean {
    const { client, file } = this;
    if (this.failure) throw this.failure;
    if (!file.isWhole && !existsSync(this.path)) return false;
    for (let roomBytes = WINDOW_BYTES - client.outputBytes; roomBytes > 0; ) {
      const bytes = file.read(this.sentBytes);
      if (bytes.length === 0) return file.isWhole;
      client.output.raw(bytes);
      this.sentBytes += bytes.length;
      roomBytes -= bytes.length;
    }
    if (client.gauge(Gauge.BacklogBytes) === 0) this.parts.loop.requestTurn();
    return false;
  }

  close(): void {
    clearInterval(this.follower);
    this.snapshot.abort();
    attempt(() => this.parts.persistence.disk.remove(this.path));
    this.file.close();
  }
}
