import { CommandError } from '../core/commands/errors.ts';
import { Dataset } from '../core/keyspace/dataset.ts';
import { attempt, reasonOf } from './disk.ts';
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

type Aux = ReadonlyMap<string, string>;

/** What replication and the other later parts need of persistence. */
export interface Persistence extends Pick<Storage, 'aof' | 'disk' | 'dumps' | 'loading' | 'snapshots'> {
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

function* loadAside({ keyspace, loading, functions, store }: Storage, fd: number): LoadSteps<Aux> {
  const { reclaimer, hooks } = keyspace.context;
  const datasets = keyspace.databases.map(() => new Dataset(store, reclaimer));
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

export async function loadFromMaster(storage: Storage, path: string, replacement: Replacement): Promise<Aux> {
  const { aof, dumps, loading, disk } = storage;
  const { swaps = false, servesMeanwhile = false, keepsFile, signal } = replacement;
  if (loading.isOn) throw new LoadError('Another load is in progress');
  dumps.abort();
  aof.switchOff();
  loading.begin(swaps && servesMeanwhile);
  try {
    const steps = loading.readFile(path, (fd) => (swaps ? loadAside : loadInPlace)(storage, fd));
    const aux = await loading.run(steps, signal);
    const isKept = keepsFile === true && keepAsDump(storage, path);
    // Data that is in no dump counts as changes, so that the `save` rules see to it.
    if (isKept) dumps.startCounting(true);
    else storage.keyspace.context.changeCount += loading.loadedKeyCount + 1;
    return aux;
  } finally {
    attempt(() => disk.remove(path));
    loading.end();
    if (aof.isEnabled) aof.switchOn();
  }
}
