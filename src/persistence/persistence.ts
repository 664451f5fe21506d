import { readFileSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { CommandError } from '../core/command/errors.ts';
import { Dataset } from '../core/keyspace/dataset.ts';
import { AofState } from './aof/aof.ts';
import { AofFolder } from './aof/folder.ts';
import { attempt, type Disk, isSystemError, reasonOf, writeFile } from './disk.ts';
import { LoadError, type LoadSteps } from './loading.ts';
import type { Storage } from './storage.ts';

export interface Replacement {
  /** Keeps the present data until the file has been loaded beside it, and for good if that fails. */
  readonly swaps?: boolean;
  /** With `swaps`, serves the present data meanwhile. */
  readonly servesMeanwhile?: boolean;
  /** Makes the file the dump. Otherwise it is removed. */
  readonly keepsFile?: boolean;
  readonly signal?: AbortSignal;
}

const AT_ONCE_MAX_BYTES = 1024 * 1024;

type Aux = ReadonlyMap<string, string>;

/** What replication and the other later parts need of persistence. */
export interface Persistence
  extends Pick<Storage, 'aof' | 'disk' | 'dumps' | 'functions' | 'loading' | 'snapshots' | 'writer'> {
  /** Replaces all data with that of an RDB file in `dir`. Resolves to its aux fields, or rejects with a LoadError. */
  loadFromMaster(path: string, replacement: Replacement): Promise<Aux>;
}

function* loadInPlace({ loading }: Storage, fd: number): LoadSteps<Aux> {
  loading.clear();
  try {
    return (yield* loading.readRdb(fd)).aux;
  } catch (error) {
    loading.clear();
    throw error;
  }
}

function* loadAside({ keyspace, loading, functions }: Storage, fd: number): LoadSteps<Aux> {
  const { reclaimer, hooks } = keyspace.context;
  const datasets = keyspace.databases.map(() => new Dataset(keyspace.context));
  const sources: string[] = [];
  try {
    const { aux } = yield* loading.readRdb(fd, {
      datasets,
      addFunctionLibrary: (code) => void sources.push(`${code}`),
    });
    functions.restore(sources, 'flush', true);
    for (const db of keyspace.databases) {
      [db.data, datasets[db.index]] = [datasets[db.index], db.data];
      hooks.replaced.emit(db, datasets[db.index]);
    }
    hooks.flushed.emit(undefined);
    return aux;
  } catch (error) {
    throw error instanceof CommandError ? new LoadError(`A function library is refused: ${error.message}`) : error;
  } finally {
    for (const unused of datasets) reclaimer.add(unused);
  }
}

/** Returns whether the file is the dump now. */
function keepAsDump({ disk, dumps, log }: Storage, path: string): boolean {
  const sync = (): void => {
    const fd = disk.open(path);
    try {
      disk.sync(fd);
    } finally {
      disk.close(fd);
    }
  };
  const error = attempt(sync) ?? dumps.install(path);
  if (error) log.warning(`The master's data could not be kept as ${dumps.path}: ${reasonOf(error)}`);
  return !error;
}

/** Clients get LOADING while a copy is waited for. A small one is made at once, so that, as in Redis, they see none. */
async function copyAndSync(disk: Disk, from: string, to: string): Promise<void> {
  if (statSync(from).size <= AT_ONCE_MAX_BYTES) return writeFile(disk, to, [readFileSync(from)]);
  await promisify(disk.copyLater.bind(disk))(from, to);
  const fd = disk.open(to);
  await promisify(disk.syncLater.bind(disk))(fd).finally(() => disk.close(fd));
}

/** Gives the path of a copy that can be the AOF's base. With a link, restoring a backup over the dump would ruin it. */
async function copyForAof({ disk, config, log }: Storage, path: string): Promise<string | undefined> {
  const folder = new AofFolder(disk, config);
  const copyPath = folder.temporaryPath();
  try {
    folder.make();
    await copyAndSync(disk, path, copyPath);
    return copyPath;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    log.warning(`The master's snapshot could not be copied for the AOF: ${reasonOf(error)}`);
    attempt(() => disk.remove(copyPath));
    return undefined;
  }
}

/** The data is the file's now, and the AOF's is not. */
function takeOver(storage: Storage, path: string, keepsFile: boolean): void {
  const { aof, dumps, keyspace, loading } = storage;
  aof.switchOff();
  // Data that is in no dump counts as changes, so that the `save` rules see to it.
  if (keepsFile && keepAsDump(storage, path)) dumps.startCounting(true);
  else keyspace.context.changeCount += loading.loadedKeyCount + 1;
}

/** The AOF goes on for as long as the old data does, and the new one counts before any client can write again. */
export async function loadFromMaster(storage: Storage, path: string, replacement: Replacement): Promise<Aux> {
  const { aof, config, dumps, loading, disk } = storage;
  const { swaps = false, servesMeanwhile = false, keepsFile = false, signal } = replacement;
  if (loading.isOn) throw new LoadError('Another load is in progress');
  dumps.abort();
  if (aof.state === AofState.Building) aof.switchOff();
  else aof.abortRewrite();
  loading.begin(swaps && servesMeanwhile);
  const copyPath = aof.isEnabled ? await copyForAof(storage, path) : undefined;
  let aux: Aux | undefined;
  try {
    const steps = loading.readFile(path, (fd) => (swaps ? loadAside : loadInPlace)(storage, fd));
    aux = await loading.run(steps, signal);
    takeOver(storage, path, keepsFile);
    return aux;
  } finally {
    if (!swaps) aof.switchOff();
    loading.end();
    if (aof.isEnabled && aof.state === AofState.Off) aof.switchOnFrom(aux && copyPath);
    // Another server's file may be of a version that fewer servers read.
    const isFitBase = aux?.has('redthread-ver') && config.get('aof-use-rdb-preamble');
    if (aux && aof.isEnabled && !isFitBase) aof.startRewrite();
    for (const left of copyPath ? [path, copyPath] : [path]) attempt(() => disk.remove(left));
  }
}
