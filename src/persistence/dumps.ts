import { dirname } from 'node:path';
import type { Slice } from '../bytes/slice.ts';
import { decodeUtf8 } from '../bytes/text.ts';
import { Hook } from '../core/common/hook.ts';
import { Service } from '../core/common/service.ts';
import type { Core } from '../core/core.ts';
import { attempt, type Disk, type Done, reasonOf } from './disk.ts';
import { JobRecord } from './job-record.ts';
import type { Loading, LoadSteps } from './loading.ts';
import { FileLock } from './lock.ts';
import type { AuxFields } from './snapshot/plan.ts';
import type { Pending, Snapshots } from './snapshot/snapshots.ts';
import { temporaryPathFor } from './temporary-files.ts';

/** After a failure, the `save` rules wait this long. */
const RETRY_MS = 5000;

export type DumpParts = Pick<Core, 'clock' | 'config' | 'identity' | 'keyspace' | 'log'> & {
  readonly disk: Disk;
  readonly snapshots: Snapshots;
  readonly loading: Loading;
  /** Something that decides whether writes are accepted may have changed. */
  onHealthChange(): void;
};

/** What the AOF must know of the dump, in order to vouch for it at the next start. */
export interface DumpWitness {
  /** The aux fields of a dump that is being cut. Its writes are made to last in the AOF too, by now or soon. */
  stamp(isUrgent: boolean): AuxFields;
  /** A file is about to become the dump. May throw the system's error. */
  expect(newPath: string, path: string): void;
  /** It has, for good. */
  confirm(path: string): void;
}

/** The dump: when it is saved, and how it is replaced. */
export class Dumps {
  readonly record = new JobRecord();
  lastSaveMs = Date.now();
  /** Asked at the cut of every dump. */
  readonly auxFields = new Service((): AuxFields => ({}));
  witness: DumpWitness | undefined = undefined;
  /** At the start, the data came from a dump with these aux fields. */
  readonly loaded = new Hook<ReadonlyMap<string, string>>();
  /** Before that: a key of it was left out, because its time was up. */
  readonly expiredAtLoad = new Hook<number, Slice>();
  /** Held while there are `save` rules. */
  lock: FileLock | undefined = undefined;
  private savedChangeCount = 0;
  private mirroredPath = '';
  private saving: Pending | undefined = undefined;

  constructor(private readonly parts: DumpParts) {}

  /** Empty with an empty `dbfilename`. No file has that path, and none can be given it. */
  get path(): string {
    const { config } = this.parts;
    return config.get('dbfilename') && config.resolvePath(config.get('dbfilename'));
  }

  get hasRules(): boolean {
    return this.parts.config.get('save').length > 0;
  }

  get isSaving(): boolean {
    return this.saving !== undefined;
  }

  get unsavedChangeCount(): number {
    return this.parts.keyspace.context.changeCount - this.savedChangeCount;
  }

  /** Whether the dump holds the data as it is now. */
  get isCurrent(): boolean {
    return this.unsavedChangeCount === 0 && this.mirroredPath === this.path;
  }

  temporaryPath(): string {
    return temporaryPathFor(this.path || this.parts.config.resolvePath('dump.rdb'));
  }

  /** The data has just been loaded. */
  startCounting(isFromDump: boolean): void {
    this.savedChangeCount = this.parts.keyspace.context.changeCount;
    this.mirroredPath = isFromDump ? this.path : '';
  }

  /** Takes or gives up the lock, to suit the configuration. */
  updateLock(): void {
    const { config } = this.parts;
    const [folder, name] = [config.get('dir'), config.get('dbfilename')].map(decodeUtf8);
    if (!this.hasRules || this.lock?.folder !== folder || this.lock.name !== name) {
      this.lock?.release();
      this.lock = this.hasRules ? new FileLock(folder, name) : undefined;
    }
    this.lock?.tryAcquire();
  }

  *load(): LoadSteps {
    const { loading, identity, clock, log } = this.parts;
    const { aux } = yield* loading.readFile(this.path, (fd) =>
      loading.readRdb(fd, {
        dropsExpiredBeforeMs: identity.role === 'master' ? clock.nowMs : undefined,
        onExpired: (dbIndex, key) => this.expiredAtLoad.emit(dbIndex, key),
      }),
    );
    this.startCounting(true);
    log.notice(`DB loaded from disk: ${loading.elapsedSeconds.toFixed(3)} seconds`);
    this.loaded.emit(aux);
  }

  /** Returns whether it succeeded. A background save is given up, since its older data must not come after. */
  saveNow(): boolean {
    const { snapshots, log } = this.parts;
    this.abort();
    const path = this.temporaryPath();
    const error = attempt(() => snapshots.writeNow({ path }, this.auxAtCut(true))) ?? this.install(path);
    if (error) {
      log.warning(`Failed saving the DB to ${this.path}: ${reasonOf(error)}`);
      return false;
    }
    log.notice('DB saved on disk');
    this.record.begin();
    this.noteSave(this.path, this.parts.keyspace.context.changeCount);
    return true;
  }

  /** Waits its turn, if another snapshot is being written. */
  saveInBackground(): void {
    if (this.saving) return;
    const { snapshots, keyspace, log } = this.parts;
    const target = this.path;
    const path = this.temporaryPath();
    const saving: Pending = {};
    let changeCount = 0;
    const end: Done = (error) => {
      if (this.saving !== saving) return;
      this.saving = undefined;
      if (error) this.noteFailure(error);
      else this.noteSave(target, changeCount);
      if (!error) log.notice('Background saving terminated with success');
    };
    this.saving = saving;
    saving.snapshot = snapshots.take({
      path,
      onCut: () => {
        log.notice('Background saving started');
        this.record.begin();
        changeCount = keyspace.context.changeCount;
        return this.auxAtCut(false);
      },
      onDone: (error) => (error ? end(error) : this.installLater(path, target, end)),
    });
  }

  abort(): void {
    const { saving } = this;
    if (!saving) return;
    this.saving = undefined;
    this.record.end('abort');
    this.parts.log.notice('Background saving aborted');
    saving.snapshot?.abort();
  }

  /** Makes a complete, synced RDB file the dump. If it cannot, it removes the file and returns why. */
  install(newPath: string): Error | undefined {
    const { path } = this;
    const error = this.rename(newPath, path) ?? attempt(() => this.parts.disk.syncFolder(dirname(path)));
    if (!error) this.witness?.confirm(path);
    return error;
  }

  /** Starts a save if a rule asks for one. */
  applyRules(): void {
    const { config, snapshots, loading, log } = this.parts;
    const { failureCount, lastEndedMs } = this.record;
    const nowMs = Date.now();
    if (this.saving || snapshots.isBusy || loading.isOn || (failureCount > 0 && nowMs - lastEndedMs < RETRY_MS)) return;
    const rule = config
      .get('save')
      .find(({ seconds, changes }) => this.unsavedChangeCount >= changes && nowMs - this.lastSaveMs > seconds * 1000);
    if (rule) log.notice(`${rule.changes} changes in ${rule.seconds} seconds. Saving...`);
    // While writes are refused no rule can come true, so a save that failed is tried again regardless.
    if (rule || (failureCount > 0 && this.hasRules)) this.saveInBackground();
  }

  private auxAtCut(isUrgent: boolean): AuxFields {
    return { ...this.witness?.stamp(isUrgent), ...this.auxFields.ask() };
  }

  private rename(newPath: string, path: string): Error | undefined {
    const { disk } = this.parts;
    const error = this.lock?.isTaken
      ? new Error(this.lock.refusal)
      : attempt(() => {
          this.witness?.expect(newPath, path);
          disk.rename(newPath, path);
        });
    if (error) attempt(() => disk.remove(newPath));
    return error;
  }

  private installLater(newPath: string, path: string, done: Done): void {
    const { saving } = this;
    const onSynced: Done = (error) => {
      if (!error && this.saving === saving) this.witness?.confirm(path);
      done(error);
    };
    const error = this.rename(newPath, path) ?? attempt(() => this.parts.disk.syncFolderLater(dirname(path), onSynced));
    if (error) done(error);
  }

  private noteSave(path: string, changeCount: number): void {
    this.record.end('success');
    this.savedChangeCount = changeCount;
    this.mirroredPath = path;
    this.lastSaveMs = Date.now();
    this.parts.onHealthChange();
  }

  private noteFailure(error: Error): void {
    this.parts.log.warning(`Background saving error: ${reasonOf(error)}`);
    this.record.end('failure');
    this.parts.onHealthChange();
  }
}
