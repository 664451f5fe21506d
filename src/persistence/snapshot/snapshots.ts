import type { Core } from '../../core/core.ts';
import { BackgroundJob } from '../../core/execution/background-job.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import { sleep } from '../../system/sleep.ts';
import { attempt, type Disk, type Done } from '../disk.ts';
import { createFile } from './create-file.ts';
import { KeySender } from './key-sender.ts';
import { Outflow } from './outflow.ts';
import type { AuxFields } from './plan.ts';
import { delayPerKeyMs, type FileRequest, type PlanParts, planFile } from './plan.ts';
import { RecordDecoder, RecordEncoder } from './records.ts';
import { Walk } from './walk.ts';
import { WriteHold } from './write-hold.ts';
import type { WriterLink } from './writer-link.ts';

const STEP_BYTES = 256 * 1024;
/** The share of a busy server's time that a walk takes. */
const WALK_SHARE = 0.35;
const MAX_NAP_MS = 100;

export interface SnapshotRequest extends FileRequest {
  /** Called at the instant of the cut, which is between units. It gives aux fields, or throws the system's error. */
  onCut(): AuxFields | undefined;
  /** The file is complete, synced and the caller's; or, with an error, there is none. Not called after an abort. */
  readonly onDone: Done;
}

export interface Snapshot {
  abort(): void;
}

/** Stands for a snapshot from before `take` is called, since that may call back before it returns. */
export interface Pending {
  snapshot?: Snapshot;
}

export type SnapshotParts = PlanParts &
  Pick<Core, 'clients' | 'executor' | 'feed' | 'latency' | 'loop'> & {
    readonly disk: Disk;
    readonly writer: WriterLink;
  };

/** A snapshot from its cut until its file is complete. */
interface Run {
  readonly request: SnapshotRequest;
  readonly walk: Walk;
  readonly encoder: RecordEncoder;
  readonly cutMs: number;
  readonly keyDelayMs: number;
}

/** Writes the data as of one moment to a file, in the background: for BGSAVE, the AOF's base, and replicas. */
export class Snapshots {
  /** The one that has been cut. */
  current: Run | undefined = undefined;
  cutCount = 0;
  readonly writeHold: WriteHold;
  private readonly queue: SnapshotRequest[] = [];
  /** Outlives a snapshot that was given up, and ends before one that succeeds. */
  private walk: Walk | undefined = undefined;
  private isSuspended = false;
  private stepEndsAtBytes = 0;
  private nap: NodeJS.Timeout | undefined = undefined;
  private readonly outflow: Outflow;
  private readonly job: BackgroundJob;

  constructor(private readonly parts: SnapshotParts) {
    this.job = new BackgroundJob(parts, this.step, 'snapshot-cycle');
    this.job.share = WALK_SHARE;
    this.writeHold = new WriteHold(parts);
    this.outflow = new Outflow(this.writeHold, parts.writer, this.wake);
    parts.writer.lost.add((reason) => this.end(new Error(reason)));
    parts.writer.answered.add(({ path, failure }) => {
      if (path === this.current?.request.path) this.end(failure === undefined ? undefined : new Error(failure));
    });
  }

  /** Whether a new request would have to wait for another. */
  get isBusy(): boolean {
    return this.current !== undefined || this.queue.length > 0;
  }

  /** Whether the snapshot that is being written, or is about to be, is one for the AOF or one for anything else. */
  isWriting(kind: 'aof' | 'rdb'): boolean {
    const request = this.current?.request ?? this.queue[0];
    return request !== undefined && (request.isAofBase ? 'aof' : 'rdb') === kind;
  }

  get bufferedBytes(): number {
    return this.outflow.waitingBytes;
  }

  /** The cut is made as soon as it can be, which may be before this returns. The path must be a new one. */
  take(request: SnapshotRequest): Snapshot {
    this.queue.push(request);
    this.cutNext();
    return { abort: () => this.abort(request) };
  }

  /** While data is being loaded there must be no cut, since the records that are not in place yet would miss it. */
  suspend(isSuspended: boolean): void {
    this.isSuspended = isSuspended;
    this.cutNext();
  }

  /** Makes the current snapshot fail. */
  interrupt(reason: string): void {
    this.end(new Error(reason));
  }

  /** Writes a file on this thread, while nothing else runs. Throws the system's error, and then leaves no file. */
  writeNow(request: FileRequest, aux?: AuxFields): void {
    const { disk, keyspace, config } = this.parts;
    const file = createFile(disk, planFile(this.parts, request, aux));
    const decoder = new RecordDecoder(file);
    const encoder = new RecordEncoder((chunk) => {
      decoder.decode(chunk.toSlice());
      chunk.clear();
      return chunk;
    });
    const sender = new KeySender(encoder, file.plan, keyspace.context.access);
    const record = new KeyRecord(keyspace.context.store);
    const keyDelayMs = delayPerKeyMs(config.get('rdb-key-save-delay'));
    try {
      for (const { index, data } of keyspace.databases) {
        data.keys.forEach((ref) => {
          sender.send(index, record.open(ref), false);
          sleep(keyDelayMs);
        });
      }
      encoder.flush();
      file.finish();
    } catch (error) {
      attempt(() => file.discard());
      throw error;
    }
  }

  private readonly cutNext = (): void => {
    const { executor, feed } = this.parts;
    const isDue = this.queue.length > 0 && !this.current && !this.walk && !this.isSuspended;
    executor.afterUnit.toggle(this.cutNext, isDue && executor.depth > 0);
    if (!isDue || executor.depth > 0) return;
    feed.endUnit(false);
    const request = this.queue.shift() as SnapshotRequest;
    this.isSuspended = true;
    const error = attempt(() => this.begin(request, request.onCut()));
    if (error) request.onDone(error);
    this.suspend(false);
  };

  private begin(request: SnapshotRequest, aux: AuxFields | undefined): void {
    const { keyspace, config, clock } = this.parts;
    const plan = planFile(this.parts, request, aux);
    this.outflow.order({ type: 'begin', plan });
    const encoder = new RecordEncoder(this.outflow.send);
    const walk = new Walk(keyspace, new KeySender(encoder, plan, keyspace.context.access), request.selects);
    const keyDelayMs = delayPerKeyMs(config.get('rdb-key-save-delay'));
    this.walk = walk;
    this.cutCount++;
    this.current = { request, walk, encoder, cutMs: clock.elapsedMs, keyDelayMs };
    this.wake();
  }

  private readonly wake = (): void => {
    if (this.walk) this.job.start();
  };

  private readonly step = (): boolean => {
    const { walk, current } = this;
    if (!walk || (current && this.mustWait(current))) return false;
    this.stepEndsAtBytes = (current?.encoder.totalBytes ?? 0) + STEP_BYTES;
    if (walk.step(this.isStepOver)) return true;
    this.walk = undefined;
    if (!current) {
      this.cutNext();
    } else if (walk.sentCount !== walk.keyCount) {
      this.interrupt(`The snapshot came to ${walk.sentCount} keys instead of ${walk.keyCount}`);
    } else if (walk.miscountedCount > 0) {
      // A wrong count would make the rest of the file unreadable, and nobody would know until it was needed.
      this.interrupt('A value came to the snapshot with a wrong number of elements');
    } else {
      current.encoder.flush();
      this.outflow.order({ type: 'finish' });
    }
    return this.walk !== undefined;
  };

  private readonly isStepOver = (): boolean => {
    const { current } = this;
    return current !== undefined && (current.encoder.totalBytes >= this.stepEndsAtBytes || this.napMs(current) > 0);
  };

  /** How far the walk is ahead of the pace that `rdb-key-save-delay` sets. */
  private napMs({ keyDelayMs, cutMs, walk }: Run): number {
    return keyDelayMs === 0
      ? 0
      : cutMs + (walk.sentCount - walk.skippedCount) * keyDelayMs - this.parts.clock.elapsedMs;
  }

  private mustWait(run: Run): boolean {
    const napMs = this.napMs(run);
    if (napMs <= 0) return this.outflow.isFull;
    clearTimeout(this.nap);
    this.nap = setTimeout(this.wake, Math.min(napMs, MAX_NAP_MS));
    return true;
  }

  private abort(request: SnapshotRequest): void {
    if (this.queue.includes(request)) this.queue.splice(this.queue.indexOf(request), 1);
    if (this.current?.request !== request) return;
    this.giveUp(request);
    this.cutNext();
  }

  private giveUp({ path }: SnapshotRequest): void {
    this.current = undefined;
    this.walk?.abandon();
    this.outflow.order({ type: 'abort' });
    this.writeHold.set('slow writer', false);
    attempt(() => this.parts.disk.remove(path));
    this.wake();
  }

  private end(error: Error | undefined): void {
    const request = this.current?.request;
    if (!request) return;
    this.parts.clock.sync();
    if (error) this.giveUp(request);
    this.current = undefined;
    request.onDone(error);
    this.cutNext();
    this.parts.loop.requestTurn();
  }
}
