import { Hook } from '../../core/keyspace/hook.ts';
import type { FunctionRegistry } from '../../scripting/function-registry.ts';
import { attempt, isSystemError, reasonOf } from '../disk.ts';
import type { Dumps, DumpWitness } from '../dumps.ts';
import { JobRecord } from '../job-record.ts';
import { LoadError } from '../loading.ts';
import type { FileRequest } from '../snapshot/plan.ts';
import type { AuxFields } from '../snapshot/sink.ts';
import type { Pending } from '../snapshot/snapshots.ts';
import { Appender, type AppenderParts, type Increment } from './appender.ts';
import { AofFolder } from './folder.ts';
import { FIRST_POSITION, Ledger, NO_POSITION } from './ledger.ts';

/** After so many failed rewrites in a row, those that nobody asked for wait: a minute, and twice as long each time. */
const FAILURES_BEFORE_WAITING = 3;
const FIRST_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;
/** While writes are refused, or not logged, it is worth trying more often. */
const URGENT_WAIT_MS = 5000;

export enum AofState {
  Off,
  /** Switched on, but with no base yet. Its writes go to an increment that the manifest does not name. */
  Building,
  On,
}

export type AofParts = AppenderParts & { readonly dumps: Dumps; readonly functions: FunctionRegistry };

/**
 * The AOF's life: switching it on and off, and rewriting it.
 *
 * A rewrite changes the manifest twice. At the cut it adds a new increment, so the old files stay a complete AOF while
 * the base is written. Then it lists the new base and that increment alone. The old increment is synced before the
 * first change, or a power loss could leave a gap in the middle.
 */
export class Aof implements DumpWitness {
  state = AofState.Off;
  readonly record = new JobRecord();
  /** `syncedOffset` has moved. */
  readonly synced = new Hook();
  appender: Appender | undefined = undefined;
  /** Where the AOF is, from when it is switched on or rewritten until that is over. */
  folder: AofFolder | undefined = undefined;
  /** Of all files, after the last rewrite or load. */
  baseSizeBytes = 0;
  private closedSizeBytes = 0;
  private ledger: Ledger | undefined = undefined;
  /** The position in the lineage at which the last increment starts. */
  private startPosition = FIRST_POSITION;
  private startOffset = 0;
  private unlistedPath = '';
  private rewrite: Pending | undefined = undefined;

  constructor(private readonly parts: AofParts) {}

  get isEnabled(): boolean {
    return this.parts.config.get('appendonly');
  }

  get isRewriting(): boolean {
    return this.rewrite !== undefined;
  }

  /** Rises with every unit that is logged. */
  get offset(): number {
    return this.startOffset + (this.appender?.stream.totalBytes ?? 0);
  }

  /** The offset up to which a power loss would lose nothing, or -1. */
  get syncedOffset(): number {
    const { appender } = this;
    return this.state === AofState.On && appender && !appender.syncError ? this.startOffset + appender.syncedBytes : -1;
  }

  get sizeBytes(): number {
    return this.closedSizeBytes + (this.appender?.sizeBytes ?? 0);
  }

  /** Why writes must be refused, if they must. */
  get failure(): Error | undefined {
    return this.appender?.writeError ?? this.appender?.syncError;
  }

  /** At the start: goes on with an AOF that has been loaded. Throws the system's errors. */
  resume(folder: AofFolder, ledger: Ledger | undefined): void {
    const { disk, dumps } = this.parts;
    this.folder = folder;
    folder.adoptSingleFile();
    const position = ledger?.readPosition();
    const isUnbroken = ledger && position !== undefined && (ledger.positionOf(dumps.path) ?? NO_POSITION) <= position;
    this.ledger = isUnbroken ? ledger : Ledger.draft(folder, false);
    this.ledger.acknowledge(dumps.path);
    const last = folder.manifest.increments.at(-1);
    const sizeBytes = folder.sizeOf(last ? [last] : []);
    this.startPosition = isUnbroken ? position - sizeBytes : FIRST_POSITION;
    if (last) this.ledger.establish(last, this.startPosition);
    const increment = last ? { fd: disk.open(folder.pathOf(last)), sizeBytes } : this.addIncrement(this.startPosition);
    // A killed server leaves writes that the kernel has and the disk may not.
    disk.sync(increment.fd);
    this.openAppender(increment);
    this.state = AofState.On;
    this.settle();
  }

  /** At the start: makes a new AOF of the data. Throws the system's errors. */
  create(folder: AofFolder): void {
    this.folder = folder;
    this.state = AofState.Building;
    const request = this.baseRequest();
    this.cut();
    this.parts.snapshots.writeNow(request);
    this.commit(request);
  }

  /** Returns why not, if it cannot. */
  switchOn(): Error | undefined {
    if (this.state !== AofState.Off) return undefined;
    this.abortRewrite();
    this.state = AofState.Building;
    const error = this.startRewrite();
    if (error) this.switchOff();
    return error;
  }

  /** The files stay, but are retired: a dump that is saved from now on counts for more. */
  switchOff(): void {
    if (this.state === AofState.Off) return;
    this.abortRewrite();
    if (this.state === AofState.On) {
      this.warnOf('The AOF could not be completed', this.appender?.flushAndSync());
      this.tryTo(() => this.ledger?.retire(), 'The AOF could not be marked as retired');
    }
    this.state = AofState.Off;
    this.closeAppender();
    this.releaseFolder();
  }

  /** Begins a rewrite as soon as no other snapshot is being written. Returns why not, if it cannot. */
  startRewrite(): Error | undefined {
    if (this.rewrite) return undefined;
    const { snapshots, log } = this.parts;
    const error = this.claimFolder();
    if (error) {
      // A lock that was left behind is cleared in a moment, and the timer then tries again.
      if (this.state === AofState.Building && this.folder?.lock.isTaken === false) return undefined;
      this.endRewrite(error);
      return error;
    }
    const request = this.baseRequest();
    const rewrite: Pending = {};
    this.rewrite = rewrite;
    if (this.parts.executor.depth > 1) log.notice('AOF background was scheduled to start after the transaction');
    rewrite.snapshot = snapshots.take({
      ...request,
      onCut: () => {
        this.record.begin();
        this.cut();
        log.notice('Background append only file rewriting started');
        return undefined;
      },
      onDone: (failure) => {
        const outcome = failure ?? attempt(() => this.commit(request));
        if (outcome) attempt(() => this.parts.disk.remove(request.path));
        this.endRewrite(outcome);
      },
    });
    return undefined;
  }

  abortRewrite(): void {
    const { rewrite } = this;
    if (!rewrite) return;
    this.parts.log.notice('Killing the AOF rewrite in the child process');
    this.rewrite = undefined;
    this.record.end('abort');
    this.dropUnfinished();
    rewrite.snapshot?.abort();
  }

  tick(): void {
    const { config, snapshots, log } = this.parts;
    this.appender?.tick();
    if (this.state === AofState.Off || this.rewrite) return;
    if (this.state === AofState.Building || this.appender?.syncError) {
      if (this.hasWaited(URGENT_WAIT_MS)) this.startRewrite();
      return;
    }
    const percentage = config.get('auto-aof-rewrite-percentage');
    const growth = Math.floor((100 * this.sizeBytes) / (this.baseSizeBytes || 1)) - 100;
    const isDue = percentage > 0 && growth >= percentage && this.sizeBytes > config.get('auto-aof-rewrite-min-size');
    if (!isDue || snapshots.isBusy || this.appender?.isSyncing || !this.hasWaited(LONGEST_WAIT_MS)) return;
    log.notice(`Starting automatic rewriting of AOF on ${growth}% growth`);
    // This leaves little for the sync at the cut, which holds everything up.
    this.appender?.syncSoon(() => this.startRewrite());
  }

  clearHistory(): void {
    if (this.parts.config.get('aof-disable-auto-gc')) return;
    this.tryTo(() => this.folder?.clearHistory(), 'Old files of the AOF could not be removed');
  }

  stamp(isUrgent: boolean): AuxFields {
    const { appender, ledger } = this;
    if (!appender || !ledger) return {};
    appender.flush();
    if (isUrgent) appender.flushAndSync();
    else appender.syncSoon();
    return ledger.stamp(this.startPosition + appender.sizeBytes + appender.backlog.length);
  }

  expect(newPath: string, path: string): void {
    if (this.state === AofState.On) this.ledger?.expectDump(newPath, path);
  }

  confirm(path: string): void {
    if (this.state !== AofState.On) return;
    this.tryTo(() => this.ledger?.confirmDump(path), 'The new dump could not be noted beside the AOF');
  }

  private hasWaited(longestMs: number): boolean {
    const excess = this.record.failureCount - FAILURES_BEFORE_WAITING;
    return excess < 0 || Date.now() - this.record.lastEndedMs >= Math.min(FIRST_WAIT_MS * 2 ** excess, longestMs);
  }

  private claimFolder(): Error | undefined {
    if (this.state === AofState.On) return undefined;
    this.folder ??= new AofFolder(this.parts.disk, this.parts.config);
    const { folder } = this;
    if (!folder.lock.tryAcquire()) return new Error(folder.lock.refusal);
    try {
      folder.read();
      folder.make();
      return undefined;
    } catch (error) {
      this.releaseFolder();
      if (error instanceof LoadError || isSystemError(error)) return error;
      throw error;
    }
  }

  private releaseFolder(): void {
    this.folder?.lock.release();
    this.folder = this.ledger = undefined;
  }

  private baseRequest(): FileRequest {
    const format = this.parts.config.get('aof-use-rdb-preamble') ? 'rdb' : 'commands';
    return { path: (this.folder as AofFolder).temporaryPath(), isAofBase: true, format };
  }

  /** Sends the writes that follow the cut to a new increment. */
  private cut(): void {
    const { disk, dumps, keyspace, functions } = this.parts;
    const folder = this.folder as AofFolder;
    if (this.state === AofState.On) {
      const appender = this.appender as Appender;
      const error = appender.flushAndSync();
      if (error) throw error;
      const position = this.startPosition + appender.sizeBytes;
      const increment = this.addIncrement(position);
      this.startPosition = position;
      this.closedSizeBytes += appender.sizeBytes;
      appender.switchTo(increment);
      return;
    }
    folder.make();
    folder.adoptSingleFile();
    const isEmpty = functions.libraries.length === 0 && keyspace.databases.every((db) => db.size === 0);
    this.ledger = Ledger.draft(folder, isEmpty);
    this.ledger.acknowledge(dumps.path, dumps.isCurrent ? FIRST_POSITION : NO_POSITION);
    this.startPosition = FIRST_POSITION;
    if (this.state === AofState.Off) return;
    this.unlistedPath = folder.temporaryPath();
    this.openAppender({ fd: disk.create(this.unlistedPath), sizeBytes: 0 });
  }

  private addIncrement(position: number): Increment {
    const { disk } = this.parts;
    const folder = this.folder as AofFolder;
    const file = folder.nextFile('incr');
    const fd = disk.create(folder.pathOf(file));
    try {
      this.ledger?.establish(file, position);
      folder.save({ ...folder.manifest, increments: [...folder.manifest.increments, file] });
    } catch (error) {
      disk.close(fd);
      throw error;
    }
    return { fd, sizeBytes: 0 };
  }

  /** Makes a finished base the start of the AOF. */
  private commit({ path, format }: FileRequest): void {
    const { disk, dumps } = this.parts;
    const folder = this.folder as AofFolder;
    const base = folder.nextFile('base', format === 'rdb' ? 'rdb' : 'aof');
    disk.rename(path, folder.pathOf(base));
    if (this.state === AofState.On) {
      folder.replace(base, folder.manifest.increments.slice(-1));
      this.appender?.forgetEarlierFiles();
    } else if (this.state === AofState.Off) {
      folder.replace(base, []);
      this.ledger?.establish(base, FIRST_POSITION, true);
    } else {
      const error = this.appender?.flushAndSync() ?? this.appender?.syncError;
      if (error) throw error;
      const increment = folder.nextFile('incr');
      disk.rename(this.unlistedPath, folder.pathOf(increment));
      folder.replace(base, [increment]);
      this.ledger?.acknowledge(dumps.path);
      this.ledger?.establish(increment, FIRST_POSITION);
      this.state = AofState.On;
    }
    this.settle();
  }

  private settle(): void {
    const folder = this.folder as AofFolder;
    this.baseSizeBytes = folder.sizeOf(folder.files);
    this.closedSizeBytes = this.baseSizeBytes - (this.appender?.sizeBytes ?? 0);
    this.clearHistory();
    this.parts.onHealthChange();
    this.synced.emit();
  }

  private endRewrite(error: Error | undefined): void {
    this.rewrite = undefined;
    this.record.end(error ? 'failure' : 'success');
    this.warnOf('Background AOF rewrite failed', error);
    if (!error) this.parts.log.notice('Background AOF rewrite finished successfully');
    this.dropUnfinished();
  }

  /** What a rewrite holds on to, unless the AOF is on. */
  private dropUnfinished(): void {
    if (this.state === AofState.Off) this.releaseFolder();
    if (this.state !== AofState.Building || !this.appender) return;
    this.closeAppender();
    attempt(() => this.parts.disk.remove(this.unlistedPath));
  }

  private openAppender(increment: Increment): void {
    const reservePath = (this.folder as AofFolder).temporaryPath();
    this.appender = new Appender(this.parts, increment, reservePath, () => this.synced.emit());
  }

  private closeAppender(): void {
    this.startOffset = this.offset;
    this.appender?.close();
    this.appender = undefined;
    this.parts.onHealthChange();
  }

  private tryTo(action: () => void, warning: string): void {
    this.warnOf(warning, attempt(action));
  }

  private warnOf(what: string, error: Error | undefined): void {
    if (error) this.parts.log.warning(`${what}: ${reasonOf(error)}`);
  }
}
