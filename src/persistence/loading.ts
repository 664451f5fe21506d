import { closeSync, openSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import type { Slice } from '../bytes/slice.ts';
import { Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { Audience } from '../core/command/write-feed.ts';
import type { Core } from '../core/core.ts';
import { type Gate, Stage } from '../core/execution/gates.ts';
import type { InfoFields } from '../core/execution/info.ts';
import { ExpiryFactor } from '../core/keyspace/context.ts';
import { OutOfMemory } from '../core/memory/ref.ts';
import { ChecksumError, RdbError, RdbReader } from '../core/rdb/reader.ts';
import type { FunctionRegistry } from '../scripting/function-registry.ts';
import { usableCpuCount } from '../system/cpu-count.ts';
import { MemoryBound } from '../system/memory-bound.ts';
import { RUNTIME } from '../system/runtime.ts';
import { sleep } from '../system/sleep.ts';
import { isSystemError, reasonOf } from './disk.ts';
import { startReadAhead } from './rdb/decoding-pool.lazy.ts';
import { type LoadTarget, RdbLoader } from './rdb/loader.ts';
import type { ReadAhead } from './rdb/read-ahead.ts';
import { delayPerKeyMs } from './snapshot/plan.ts';
import type { Snapshots } from './snapshot/snapshots.ts';

export const LOADING = new CommandError('LOADING Redis is loading the dataset in memory');
/** Clients are answered after this long. */
export const SLICE_MS = 5;
const REPORT_INTERVAL_MS = 5000;
/** Less than this is all but loaded before another thread has started and warmed up. */
const READ_AHEAD_MIN_BYTES = 24 * 1024 ** 2;
const READ_AHEAD_MIN_SHARE = 1 / 4;

/** Starting the thread costs more than it saves where it would only sum the file, as with short strings or intsets. */
function isWorthReadingAhead({ leftBytes, decodedBytes, offset }: RdbReader): boolean {
  return leftBytes >= READ_AHEAD_MIN_BYTES && decodedBytes > offset * READ_AHEAD_MIN_SHARE;
}

/** A file cannot be loaded. The message names it and says why. */
export class LoadError extends Error {}

/** A load in slices. It yields how long to wait before the next. */
export type LoadSteps<T = void> = Generator<number, T>;

export type LoadingParts = Pick<
  Core,
  'clock' | 'config' | 'executor' | 'feed' | 'keyspace' | 'log' | 'loop' | 'setStuck'
> & { readonly functions: FunctionRegistry; readonly snapshots: Snapshots };

/** The state in which files are read into the keyspace, and most commands are refused. */
export class Loading {
  isOn = false;
  /** The data is loaded beside the present data, which is served meanwhile. */
  isAside = false;
  totalBytes = 0;
  loadedBytes = 0;
  loadedKeyCount = 0;
  expiredKeyCount = 0;
  private startedMs = 0;
  private reportedMs = 0;
  private isInCommand = false;

  constructor(private readonly parts: LoadingParts) {}

  get elapsedSeconds(): number {
    return (Date.now() - this.startedMs) / 1000;
  }

  get keyDelayMs(): number {
    return delayPerKeyMs(this.parts.config.get('key-load-delay'));
  }

  begin(isAside = false): void {
    const { executor, keyspace, feed, snapshots } = this.parts;
    this.isOn = true;
    this.isAside = isAside;
    this.totalBytes = this.loadedBytes = this.loadedKeyCount = this.expiredKeyCount = 0;
    this.startedMs = this.reportedMs = Date.now();
    executor.gates.set(Stage.Loading, this.gate);
    snapshots.suspend(true);
    if (isAside) return;
    keyspace.context.setExpiryFactor(ExpiryFactor.Loading, true);
    feed.audience = Audience.None;
  }

  end(): void {
    const { executor, keyspace, feed, snapshots } = this.parts;
    this.isOn = this.isAside = false;
    executor.gates.set(Stage.Loading, undefined);
    keyspace.context.setExpiryFactor(ExpiryFactor.Loading, false);
    feed.audience = Audience.All;
    snapshots.suspend(false);
  }

  /** Runs a load between the turns of the event loop. */
  async run<T>(steps: LoadSteps<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      this.parts.clock.sync();
      const step = signal?.aborted ? steps.throw(signal.reason) : steps.next();
      if (step.done) return step.value;
      this.report();
      await (step.value >= 1 ? wait(step.value) : nextTurn());
    }
  }

  /** Runs a load from inside a command, from `begin` to `end`, and answers other clients meanwhile. */
  runNow(steps: LoadSteps<unknown>): void {
    const { loop, setStuck } = this.parts;
    this.begin();
    setStuck(true);
    this.isInCommand = true;
    try {
      for (const waitMs of steps) {
        sleep(waitMs);
        loop.pollWhileStuck();
      }
    } finally {
      this.isInCommand = false;
      setStuck(false);
      this.end();
    }
  }

  /** Empties the server for a load. */
  clear(): void {
    this.parts.keyspace.flush(undefined, true);
    this.parts.functions.flush();
  }

  /** Opens a file for `read`, and turns whatever goes wrong into a LoadError. */
  *readFile<T>(path: string, read: (fd: number) => LoadSteps<T>): LoadSteps<T> {
    let fd: number | undefined;
    try {
      fd = openSync(path, 'r');
      return yield* read(fd);
    } catch (error) {
      throw explain(path, error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  /** Reads the RDB that a file begins with; by default into the live databases. */
  *readRdb(fd: number, target: Partial<LoadTarget> = {}): LoadSteps<RdbLoader> {
    const { config, keyspace, log } = this.parts;
    const reader = RdbReader.ofFile(fd, 0, config.get('rdbchecksum'));
    const loader = new RdbLoader(reader, {
      context: keyspace.context,
      datasets: keyspace.databases.map(({ data }) => data),
      addFunctionLibrary: (code) => this.addLibrary(code, target.replacesKeys),
      warn: (message) => log.warning(message),
      showKey: (name) => log.userData(name),
      ...target,
    });
    const startBytes = this.loadedBytes;
    this.totalBytes ||= reader.sizeBytes;
    let readAhead: ReadAhead | undefined;
    let mayReadAhead = true;
    try {
      for (;;) {
        const countBefore = loader.loadedCount;
        const isDone = loader.run(this.keyDelayMs > 0 ? 0 : SLICE_MS);
        this.loadedBytes = startBytes + reader.offset;
        this.loadedKeyCount = loader.loadedCount;
        this.expiredKeyCount = loader.expiredCount;
        for (let left = loader.loadedCount - countBefore; left > 0 && this.keyDelayMs > 0; ) {
          const count = Math.min(Math.ceil(SLICE_MS / this.keyDelayMs), left);
          left -= count;
          yield count * this.keyDelayMs;
        }
        if (isDone) break;
        if (mayReadAhead && isWorthReadingAhead(reader)) {
          mayReadAhead = false;
          readAhead = this.tryToReadAhead(reader);
        }
        readAhead?.proceed(loader.isBetweenRecords);
        yield 0;
      }
    } finally {
      readAhead?.end();
      loader.cancel();
    }
    if (readAhead) log.verbose(`Strings decoded ahead of the load: ${readAhead.strings.takenCount}.`);
    log.notice(`Done loading RDB, keys loaded: ${loader.loadedCount}, keys expired: ${loader.expiredCount}.`);
    if (loader.emptyCount > 0) log.warning(`Collections without elements, empty keys skipped: ${loader.emptyCount}.`);
    return loader;
  }

  progress(): InfoFields {
    if (!this.isOn) return {};
    const { totalBytes, loadedBytes } = this;
    return {
      loading_start_time: Math.floor(this.startedMs / 1000),
      loading_total_bytes: totalBytes,
      loading_loaded_bytes: loadedBytes,
      loading_loaded_perc: this.percentage,
      loading_eta_seconds: Math.ceil((this.elapsedSeconds * (totalBytes - loadedBytes)) / (loadedBytes + 1)),
    };
  }

  /** The pool takes some 30 MB, and answers through the event loop. Without its files in `dist/`, it fails to start. */
  private tryToReadAhead(reader: RdbReader): ReadAhead | undefined {
    if (this.isInCommand || RUNTIME !== 'Node') return undefined;
    if (usableCpuCount() < 2 || new MemoryBound().isSmall) return undefined;
    const { keyspace, log } = this.parts;
    const report = (error: unknown): undefined => void log.verbose(`No thread decodes the file ahead: ${error}`);
    try {
      return startReadAhead(reader, keyspace.context.store.types, report);
    } catch (error) {
      return report(error);
    }
  }

  private get percentage(): string {
    return ((100 * this.loadedBytes) / (this.totalBytes || 1)).toFixed(2);
  }

  private report(): void {
    if (Date.now() - this.reportedMs < REPORT_INTERVAL_MS) return;
    this.reportedMs = Date.now();
    this.parts.log.notice(`Loading: ${this.percentage}% of ${this.totalBytes} bytes`);
  }

  private addLibrary(code: Slice, replaces = false): string | undefined {
    try {
      this.parts.functions.load(code.toString(), { replaces });
      return undefined;
    } catch (error) {
      if (error instanceof CommandError) return error.message;
      throw error;
    }
  }

  private readonly gate: Gate = (client, command, args) => {
    const flags = client.flagsOf(command, args);
    return (this.isAside ? flags & Flag.NoAsyncLoading : !(flags & Flag.Loading)) ? LOADING : undefined;
  };
}

function explain(path: string, error: unknown): unknown {
  if (error instanceof OutOfMemory) return new LoadError(`${path} does not fit into memory`, { cause: error });
  if (isSystemError(error)) return new LoadError(`${path} can't be read: ${reasonOf(error)}`);
  if (!(error instanceof RdbError)) return error;
  const verdict = error.isUnsupported ? 'is not supported' : 'is damaged';
  const detail = error instanceof ChecksumError ? ', CRC error' : '';
  return new LoadError(`${path} ${verdict}${detail}: ${error.message}`, { cause: error });
}
