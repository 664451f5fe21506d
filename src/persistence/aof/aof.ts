import { Hook } from '../../core/common/hook.ts';
import type { FunctionRegistry } from '../../scripting/function-registry.ts';
import { attempt, isSystemError, reasonOf } from '../disk.ts';
import type { Dumps, DumpWitness } from '../dumps.ts';
import { JobRecord } from '../job-record.ts';
import { LoadError } from '../loading.ts';
import type { AuxFields, FileRequest } from '../snapshot/plan.ts';
import type { Pending } from '../snapshot/snapshots.ts';
import { Appender, type AppenderParts, type Increment } from './appender.ts';
import { AofFolder } from './folder.ts';
import { FIRST_POSITION, Ledger, NO_POSITION } from './ledger.ts';
import { dueGrowth, hasWaited } from './rewrite-timing.ts';
import { Succession } from './succession.ts';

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
  private rewriteError: Error | undefined = undefined;
  /** The offset at the cut of the latest dump. */
  private stampedOffset = 0;
  private readonly succession: Succession;

  constructor(private readonly parts: AofParts) {
    this.succession = new Succession(parts.log);
    parts.dumps.loaded.add((aux) => this.succession.followDump(aux));
  }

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

  /** Writes and syncs all that has been logged, whatever `appendfsync` says. */
  syncNow(): void {
    this.appender?.flushAndSync();
  }

  get sizeBytes(): number {
    return this.closedSizeBytes + (this.appender?.sizeBytes ?? 0);
  }

  /** `always` promises that each reply's write is on the disk, and without a base none can be. */
  get isBaseAwaited(): boolean {
    return this.state === AofState.Building && this.parts.config.get('appendfsync') === 'always';
  }

  /** Why writes must be refused, if they must. */
  get failure(): Error | undefined {
    return (
      this.appender?.writeError ?? this.appender?.syncError ?? (this.isBaseAwaited ? this.rewriteError : undefined)
    );
  }

  /** At the start: goes on with an AOF that has been loaded. Throws the system's errors. */
  resume(folder: AofFolder, ledger: Ledger | undefined): void {
    const { disk, dumps } = this.parts;
    this.folder = folder;
    folder.adoptSingleFile();
    const position = ledger?.readPosition();
    const isUnbroken = ledger && position !== undefined;
    this.ledger = isUnbroken ? ledger : Ledger.draft(folder, false);
    this.ledger.acknowledge(dumps.path);
    const last = folder.manifest.increments.at(-1);
    const sizeBytes = folder.sizeOf(last ? [last] : []);
    this.startPosition = isUnbroken ? position - sizeBytes : FIRST_POSITION;
    const increment = last ? { fd: disk.open(folder.pathOf(last)), sizeBytes } : this.addIncrement(this.startPosition);
    // A killed server leaves writes that the kernel has and the disk may not.
    disk.sync(increment.fd);
    if (last) this.ledger.establish(last, this.startPosition);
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
    this.parts.onHealthChange();
    return error;
  }

  /**
   * Switches it on with a synced RDB file of the present data as its base, so that it counts at once. If there is no
   * such file, or it cannot be used, rewrites are tried until one succeeds.
   */
  switchOnFrom(path: string | undefined): void {
    this.state = AofState.Building;
    const adopt = (base: FileRequest): void => {
      this.cut();
      this.commit(base);
    };
    const error =
      path === undefined ? undefined : (this.claimFolder() ?? attempt(() => adopt({ path, format: 'rdb' })));
    this.warnOf("The master's snapshot could not become the base of the AOF", error);
    this.dropUnfinished();
    if (this.state === AofState.Building) this.startRewrite();
    this.parts.onHealthChange();
  }

  /** The files stay, but are retired: a dump that is saved from now on counts for more. */
  switchOff(): void {
    if (this.state === AofState.Off) return;
    this.abortRewrite();
    if (this.state === AofState.On) {
      this.warnOf('The AOF could not be completed', this.appender?.flushAndSync());
      this.tryTo(() => {
        this.succession.followAof(this.ledger);
        this.ledger?.retire();
      }, 'The AOF could not be marked as retired');
    }
    this.state = AofState.Off;
    this.rewriteError = undefined;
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
      if (hasWaited(this.record, true)) this.startRewrite();
      return;
    }
    const growth = dueGrowth(config, this.sizeBytes, this.baseSizeBytes);
    if (growth === undefined || snapshots.isBusy || this.appender?.isSyncing || !hasWaited(this.record, false)) return;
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
    const descent = this.state === AofState.On ? {} : this.succession.auxFields;
    if (!appender || !ledger) return descent;
    this.stampedOffset = this.offset;
    appender.flush();
    if (isUrgent) appender.flushAndSync();
    else appender.syncSoon();
    return { ...descent, ...ledger.stamp(this.startPosition + appender.sizeBytes + appender.backlog.length) };
  }

  expect(newPath: string, path: string): void {
    if (this.state === AofState.On) this.ledger?.expectDump(newPath, path);
  }

  confirm(path: string): void {
    if (this.state !== AofState.On) return;
    if (this.syncedOffset < this.stampedOffset) this.appender?.flushAndSync();
    // A dump that stays unlisted is known by its stamp, and wins at a start if the AOF is still behind it.
    if (this.syncedOffset < this.stampedOffset) return;
    this.tryTo(() => this.ledger?.confirmDump(path), 'The new dump could not be noted beside the AOF');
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
    const hasAuxData = keyspace.context.store.types.auxData.some((data) => data.isPresent());
    const isEmpty = !hasAuxData && functions.libraries.length === 0 && keyspace.databases.every((db) => db.size === 0);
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
      this.succession.replace(folder, base, []);
      this.ledger?.establish(base, FIRST_POSITION, true);
      this.succession.followAof(this.ledger);
    } else {
      const error = this.appender?.flushAndSync() ?? this.appender?.syncError;
      if (error) throw error;
      const increment = folder.nextFile('incr');
      disk.rename(this.unlistedPath, folder.pathOf(increment));
      this.succession.replace(folder, base, [increment]);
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
    this.rewriteError = this.state === AofState.Building ? error : undefined;
    this.record.end(error ? 'failure' : 'success');
    this.warnOf('Background AOF rewrite failed', error);
    if (!error) this.parts.log.notice('Background AOF rewrite finished successfully');
    this.dropUnfinished();
    this.parts.onHealthChange();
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
