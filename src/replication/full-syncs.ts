import type { Client } from '../core/clients/client.ts';
import type { Core } from '../core/core.ts';
import { attempt, reasonOf } from '../persistence/disk.ts';
import type { Persistence } from '../persistence/persistence.ts';
import type { Snapshot } from '../persistence/snapshot/snapshots.ts';
import { type History, positionFields, randomId } from './history.ts';
import { Phase, type Replica } from './replica.ts';
import { SyncFile } from './sync-file.ts';

/** How often a file that is being sent while it grows is looked at. */
const FOLLOW_MS = 5;

/** The snapshot that has been asked for. */
interface Job {
  readonly path: string;
  /** Whether it may be sent while it is being written. */
  readonly isDiskless: boolean;
  snapshot?: Snapshot;
  /** From the cut on. */
  file?: SyncFile;
  follower?: NodeJS.Timeout;
}

/** Gets snapshots for the replicas that need one. All that are waiting at a cut share it, and later ones join in. */
export class FullSyncs {
  private job: Job | undefined = undefined;
  private readonly files = new Set<SyncFile>();

  constructor(
    private readonly parts: Pick<Core, 'clients' | 'clock' | 'config' | 'identity' | 'keyspace' | 'log' | 'loop'>,
    private readonly history: History,
    private readonly persistence: Persistence,
    private readonly replicas: ReadonlyMap<Client, Replica>,
  ) {
    parts.keyspace.context.hooks.flushed.add((only) => {
      if (!only && parts.identity.role === 'master') this.startOver();
    });
  }

  add(replica: Replica): void {
    const file = this.job?.file;
    if (file && this.canJoin(replica, file)) replica.assign(file);
    else this.review();
  }

  /** As `Replica.sendFile`. */
  send(replica: Replica, file: SyncFile, nowMs: number): boolean {
    const { clients, log } = this.parts;
    let hasMore = false;
    const error = attempt(() => {
      hasMore = replica.sendFile(file, nowMs);
    });
    if (error) {
      log.warning(`Read error sending DB to replica ${replica.name}: ${reasonOf(error)}`);
      clients.abort(replica.client);
    } else if (replica.isOnline) {
      log.notice(`Synchronization with replica ${replica.name} succeeded`);
      if (replica.introduction.wantsOnlySnapshot) clients.close(replica.client);
      this.review();
    }
    return hasMore;
  }

  /** Gives up what nobody needs any more, and starts a snapshot if one is due. */
  review(): void {
    const { job } = this;
    const waiting = this.waiting;
    if (job && (job.file ? !this.isInUse(job.file) : waiting.length === 0)) {
      job.snapshot?.abort();
      this.endJob();
    }
    for (const file of this.files) {
      if (file === this.job?.file || this.isInUse(file)) continue;
      file.close();
      this.files.delete(file);
    }
    if (!this.job && waiting.length > 0) this.startIfDue(waiting);
  }

  /** After FLUSHALL, the snapshot only keeps data alive that its replicas would flush next. A backup still wants it. */
  private startOver(): void {
    const file = this.job?.file;
    if (!file) return;
    for (const [client, replica] of this.replicas) {
      if (replica.file === file && !replica.introduction.wantsOnlySnapshot) this.parts.clients.abort(client);
    }
  }

  private get waiting(): Replica[] {
    return [...this.replicas.values()].filter(({ phase }) => phase === Phase.AwaitingCut);
  }

  private isInUse(file: SyncFile): boolean {
    return [...this.replicas.values()].some((replica) => replica.file === file);
  }

  private canJoin(replica: Replica, { mark, position }: SyncFile): boolean {
    if (mark !== undefined && !readsMarks(replica)) return false;
    // Nobody keeps the stream for a snapshot that only `redis-cli --rdb` is waiting for.
    return position.id === this.history.id && this.history.backlog?.covers(position.offset) === true;
  }

  private startIfDue(waiting: readonly Replica[]): void {
    const { clock, config, log } = this.parts;
    const isDiskless = config.get('repl-diskless-sync');
    const enoughCount = config.get('repl-diskless-sync-max-replicas') || Number.POSITIVE_INFINITY;
    const waitedSeconds = Math.round((clock.elapsedMs - waiting[0].attachedMs) / 1000);
    const mayWait = isDiskless && waiting.every(readsMarks) && waiting.length < enoughCount;
    if (mayWait && waitedSeconds < config.get('repl-diskless-sync-delay')) return;
    log.notice(`Starting BGSAVE for SYNC with target: ${isDiskless ? 'replicas sockets' : 'disk'}`);
    const job: Job = { path: this.persistence.dumps.temporaryPath(), isDiskless };
    this.job = job;
    job.snapshot = this.persistence.snapshots.take({
      path: job.path,
      onCut: () => positionFields(this.cut(job).position),
      onDone: (error) => this.finish(job, error),
    });
  }

  private cut(job: Job): SyncFile {
    const { waiting } = this;
    const isMarked = job.isDiskless && waiting.every(readsMarks);
    const file = new SyncFile(job.path, this.history.cut(), isMarked ? randomId() : undefined);
    job.file = file;
    this.files.add(file);
    if (isMarked) this.parts.log.notice(`Background RDB transfer started by pid ${process.pid}`);
    if (isMarked) job.follower = setInterval(this.parts.loop.requestTurn, FOLLOW_MS);
    for (const replica of waiting) replica.assign(file);
    return file;
  }

  private finish(job: Job, failure: Error | undefined): void {
    const { clients, log } = this.parts;
    const error = failure ?? attempt(() => job.file?.complete());
    this.endJob();
    attempt(() => this.persistence.disk.remove(job.path));
    if (error) {
      log.warning(`SYNC failed. The snapshot could not be written: ${reasonOf(error)}`);
      for (const [client, { file }] of this.replicas) if (file === job.file) clients.abort(client);
    }
    this.review();
  }

  private endJob(): void {
    clearInterval(this.job?.follower);
    this.job = undefined;
  }
}

function readsMarks({ introduction }: Replica): boolean {
  return introduction.capabilities.has('eof');
}
