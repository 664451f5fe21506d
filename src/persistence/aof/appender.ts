import { performance } from 'node:perf_hooks';
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Setting } from '../../config/config.ts';
import { ClientFlag } from '../../core/clients/client.ts';
import { Audience, type FeedStream } from '../../core/command/write-feed.ts';
import type { Core } from '../../core/core.ts';
import { sleep } from '../../system/sleep.ts';
import { attempt, type Disk, reasonOf } from '../disk.ts';
import type { Snapshots } from '../snapshot/snapshots.ts';
import { Reserve } from './reserve.ts';

const SYNC_INTERVAL_MS = 1000;
/** A background sync that takes longer counts as delayed. */
const SLOW_SYNC_MS = 2000;

export type AppenderParts = Pick<
  Core,
  'clients' | 'clock' | 'config' | 'executor' | 'feed' | 'identity' | 'keyspace' | 'latency' | 'log' | 'loop'
> & {
  readonly disk: Disk;
  readonly snapshots: Snapshots;
  onHealthChange(): void;
};

/** The open end of the AOF. */
export interface Increment {
  readonly fd: number;
  readonly sizeBytes: number;
}

/**
 * Writes each batch's changes to the last increment, before any reply of the batch is published.
 *
 * If the disk does not take them, they wait in a backlog and the batch's clients are cut off unanswered: their
 * commands have run, so neither an acknowledgement nor a refusal would be true.
 */
export class Appender {
  /** Why the disk takes no writes, until it does again. */
  writeError: Error | undefined = undefined;
  /** After a failed sync the kernel may have dropped what it held, so only a rewrite clears this. */
  syncError: Error | undefined = undefined;
  /** Of the increment. */
  sizeBytes: number;
  /** How much of the stream is known to be on disk. */
  syncedBytes = 0;
  slowSyncCount = 0;
  /** Set by DEBUG AOF-FLUSH-SLEEP. */
  flushDelayMs = 0;
  readonly stream: FeedStream;
  readonly backlog = new ByteBuffer();
  private fd: number;
  private writtenBytes = 0;
  /** The descriptor that is being synced in the background. It is not closed until that is over. */
  private syncingFd: number | undefined = undefined;
  private afterSync: (() => void)[] = [];
  private isClosed = false;
  private hasFailedSinceSwitch = false;
  private lastSyncMs = 0;
  private annotatedSecond = 0;
  private changeCount: number;
  private readonly reserve: Reserve;
  private readonly policy: Setting<string>;
  private readonly annotates: Setting<boolean>;

  constructor(
    private readonly parts: AppenderParts,
    increment: Increment,
    reservePath: string,
    private readonly onSynced: () => void,
  ) {
    this.fd = increment.fd;
    this.sizeBytes = increment.sizeBytes;
    this.stream = parts.feed.open(Audience.Aof);
    this.changeCount = parts.keyspace.context.changeCount;
    this.reserve = new Reserve(parts.disk, reservePath);
    this.policy = parts.config.setting('appendfsync');
    this.annotates = parts.config.setting('aof-timestamp-enabled');
    parts.loop.beforePublish.add(this.flush);
  }

  get isSyncing(): boolean {
    return this.syncingFd !== undefined;
  }

  readonly flush = (): void => {
    if (this.stream.totalBytes === this.writtenBytes) return;
    const { keyspace, executor, identity } = this.parts;
    // Expiry is no client's change, and a replica's clients make none.
    const hasChanges = keyspace.context.changeCount !== this.changeCount && identity.role === 'master';
    if (executor.depth === 0) this.changeCount = keyspace.context.changeCount;
    sleep(this.flushDelayMs);
    const isKept = this.write(this.stream.take()) && (!this.mustSyncEachBatch || this.sync() === undefined);
    if (!isKept && hasChanges) this.cutOffClients();
  };

  /** Has everything on disk, or returns why not. */
  flushAndSync(): Error | undefined {
    this.flush();
    return this.backlog.length > 0 ? this.writeError : this.sync();
  }

  /** Begins a background sync unless one is under way, and calls `then` when that is over. */
  syncSoon(then?: () => void): void {
    if (then) this.afterSync.push(then);
    if (this.isSyncing) return;
    const { fd, writtenBytes, parts } = this;
    const startedMs = performance.now();
    this.syncingFd = fd;
    this.lastSyncMs = parts.clock.elapsedMs;
    parts.disk.syncLater(fd, (error) => {
      this.syncingFd = undefined;
      if (fd !== this.fd || this.isClosed) attempt(() => parts.disk.close(fd));
      if (this.isClosed) return;
      if (performance.now() - startedMs > SLOW_SYNC_MS) this.slowSyncCount++;
      parts.clock.sync();
      this.noteSync(writtenBytes, error);
      for (const task of this.afterSync.splice(0)) task();
    });
  }

  /** The work of a timer: syncing, and finding out whether a full disk has room again. */
  tick(): void {
    const { clock, log, onHealthChange } = this.parts;
    if (this.writeError) this.flush();
    if (this.writeError && this.backlog.length === 0 && this.reserve.restore()) {
      this.writeError = undefined;
      log.notice('The AOF can be written again.');
      onHealthChange();
    }
    const isDue = clock.elapsedMs - this.lastSyncMs >= SYNC_INTERVAL_MS && this.syncedBytes < this.writtenBytes;
    if (isDue && this.policy.value !== 'no' && !this.isSyncPostponed) this.syncSoon();
  }

  /** Everything must have been flushed and synced. */
  switchTo({ fd, sizeBytes }: Increment): void {
    this.closeFile();
    this.fd = fd;
    this.sizeBytes = sizeBytes;
    this.annotatedSecond = 0;
    this.hasFailedSinceSwitch = false;
    this.stream.forgetDatabase();
  }

  /** A new base has taken the place of all that came before the last switch. */
  forgetEarlierFiles(): void {
    if (!this.hasFailedSinceSwitch) this.syncError = undefined;
  }

  close(): void {
    const { loop, feed } = this.parts;
    loop.beforePublish.remove(this.flush);
    feed.close(this.stream);
    this.isClosed = true;
    this.closeFile();
    this.reserve.close();
  }

  private get isSyncPostponed(): boolean {
    return this.parts.snapshots.current !== undefined && this.parts.config.get('no-appendfsync-on-rewrite');
  }

  private get mustSyncEachBatch(): boolean {
    return this.policy.value === 'always' && !this.isSyncPostponed;
  }

  private closeFile(): void {
    if (this.fd !== this.syncingFd) attempt(() => this.parts.disk.close(this.fd));
  }

  /** Returns whether the kernel has these bytes, and all before them. */
  private write(fresh: Slice): boolean {
    const { backlog } = this;
    if (this.annotates.value) this.annotate();
    const isDirect = backlog.length === 0;
    if (!isDirect) backlog.append(fresh);
    const bytes = (isDirect ? fresh : backlog.toSlice()).toBuffer();
    const takenBytes = this.append(bytes);
    if (takenBytes < bytes.length) {
      if (isDirect) backlog.append(fresh);
      if (takenBytes > 0) backlog.region.bytes.copyWithin(0, takenBytes, backlog.length);
      backlog.length -= takenBytes;
      return false;
    }
    backlog.clear();
    this.writtenBytes = this.stream.totalBytes;
    return true;
  }

  private annotate(): void {
    const second = Math.floor(this.parts.clock.nowMs / 1000);
    if (second > this.annotatedSecond) this.backlog.appendText(`#TS:${second}\r\n`);
    this.annotatedSecond = second;
  }

  /** Returns how many of the bytes are in the file: all or, unless a part cannot be taken back, none. */
  private append(bytes: Buffer): number {
    const { disk } = this.parts;
    let done = 0;
    while (done < bytes.length) {
      const error = attempt(() => {
        done += disk.append(this.fd, done === 0 ? bytes : bytes.subarray(done));
      });
      if (!error) continue;
      this.noteWriteError(error);
      if (this.reserve.spend()) continue;
      if (done > 0 && !attempt(() => disk.truncate(this.fd, this.sizeBytes))) done = 0;
      break;
    }
    this.sizeBytes += done;
    return done;
  }

  private sync(): Error | undefined {
    const { disk, latency } = this.parts;
    if (this.syncedBytes === this.writtenBytes) return undefined;
    const startedMs = performance.now();
    const error = attempt(() => disk.sync(this.fd));
    latency.report(this.policy.value === 'always' ? 'aof-fsync-always' : 'aof-fsync', performance.now() - startedMs);
    this.noteSync(this.writtenBytes, error);
    return error;
  }

  private noteSync(writtenBytes: number, error: Error | undefined): void {
    if (error) {
      if (!this.syncError) this.parts.log.warning(`The AOF can't be synced, and must be rewritten: ${reasonOf(error)}`);
      this.syncError = error;
      this.hasFailedSinceSwitch = true;
      this.parts.onHealthChange();
    } else if (writtenBytes > this.syncedBytes) {
      this.syncedBytes = writtenBytes;
      this.onSynced();
    }
  }

  private noteWriteError(error: Error): void {
    if (!this.writeError) this.parts.log.warning(`Error writing to the AOF file: ${reasonOf(error)}`);
    this.writeError = error;
    this.parts.onHealthChange();
  }

  private cutOffClients(): void {
    const { clients } = this.parts;
    for (const client of [...clients.byId.values()]) {
      const isLink = (client.flags & (ClientFlag.Master | ClientFlag.Replica)) !== 0;
      if (!isLink && client.unpublishedBytes > 0) clients.abort(client);
    }
  }
}
