import { createWriteStream, openSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Core } from '../core/core.ts';
import { ceilingFor, systemBytes } from '../core/memory/ceiling.ts';
import { OutOfMemory } from '../core/memory/ref.ts';
import { RdbError } from '../core/rdb/reader.ts';
import { attempt, reasonOf } from '../persistence/disk.ts';
import type { Persistence } from '../persistence/persistence.ts';
import type { Download } from './download.ts';
import type { History } from './history.ts';
import { CannotFollow, LinkError } from './link-socket.ts';
import type { Replicas } from './replicas.ts';
import { mayWipe, SafetyCopy } from './safety-copy.ts';

const LOADING = 'MASTER <-> REPLICA sync: Loading DB in memory';
const OWNER_ONLY = 0o600;
const WRITE_BUFFER_BYTES = 1024 * 1024;

export interface ResyncParts extends Pick<Core, 'config' | 'keyspace' | 'log'> {
  readonly history: History;
  readonly persistence: Persistence;
  readonly replicas: Replicas;
}

type Aux = ReadonlyMap<string, string>;

/** Where the old data is while the new is being loaded. */
enum Shelter {
  Memory,
  Disk,
  None,
}

/** Takes a master's snapshot, of this place in its stream, in place of the data. Throws LinkError. */
export async function resync(
  parts: ResyncParts,
  download: Download,
  place: { readonly id: string; readonly offset: number },
  signal: AbortSignal,
): Promise<Aux> {
  const { history, log, persistence } = parts;
  const path = persistence.dumps.temporaryPath();
  try {
    await receive(parts, download, path, place.id);
    signal.throwIfAborted();
    const aux = await replaceData(parts, path, place.id, signal);
    history.moveTo({ ...place, databaseIndex: Number(aux.get('repl-stream-db') ?? 0) });
    log.notice('MASTER <-> REPLICA sync: Finished with success');
    return aux;
  } catch (error) {
    attempt(() => persistence.disk.remove(path));
    if (error instanceof LinkError) throw error;
    const Failure = wouldFailAgain(error as Error) ? CannotFollow : LinkError;
    throw new Failure(`the master's snapshot could not be loaded: ${reasonOf(error as Error)}`);
  }
}

/** Asking again would only keep the master writing snapshots. */
function wouldFailAgain({ cause }: Error): boolean {
  return cause instanceof OutOfMemory || (cause instanceof RdbError && cause.isUnsupported);
}

/** Whether the file is to be the dump afterwards. */
function keepsFile({ config }: ResyncParts): boolean {
  const isPersistent = config.get('appendonly') || config.get('save').length > 0;
  return config.get('repl-diskless-load') === 'disabled' && (isPersistent || !config.get('rdb-del-sync-files'));
}

function servesMeanwhile({ config, history }: ResyncParts, id: string): boolean {
  return config.get('repl-diskless-load') === 'swapdb' && id === history.id;
}

/** With `swapdb`, the transfer counts as part of the load, as it does in Redis, to clients and in the log. */
function loadsFromTheStart({ config }: ResyncParts): boolean {
  return config.get('repl-diskless-load') === 'swapdb';
}

async function receive(parts: ResyncParts, download: Download, path: string, id: string): Promise<void> {
  const { log, persistence } = parts;
  await download.readHeader();
  const isLoading = loadsFromTheStart(parts) && !persistence.loading.isOn;
  if (isLoading) {
    log.notice(LOADING);
    persistence.loading.begin(servesMeanwhile(parts, id));
  }
  try {
    // A stream would make its file some time later, which may be after a failure has tried to remove it.
    const fd = openSync(path, 'wx', OWNER_ONLY);
    const options = { fd, highWaterMark: WRITE_BUFFER_BYTES, flush: keepsFile(parts) };
    await pipeline(download.pieces(), createWriteStream(path, options));
  } catch (error) {
    if (isLoading) log.warning(`Internal error in RDB reading offset ${download.receivedBytes}. The old data stays.`);
    throw error;
  } finally {
    if (isLoading) persistence.loading.end();
  }
  log.notice(`MASTER <-> REPLICA sync: received ${download.receivedBytes} bytes from master`);
}

/** Holding the old data and the new at once must not take a replica past what it was sized for. */
function chooseShelter({ config, keyspace }: ResyncParts): Shelter {
  const mode = config.get('repl-diskless-load');
  if (mode === 'flushdb' || mode === 'flush-before-load') return Shelter.None;
  const limitBytes = Math.min(config.get('maxmemory') || Number.POSITIVE_INFINITY, ceilingFor(systemBytes()));
  const hasRoom = 2 * keyspace.context.store.arena.usedBytes <= limitBytes;
  return hasRoom || mode === 'swapdb' ? Shelter.Memory : Shelter.Disk;
}

async function replaceData(parts: ResyncParts, path: string, id: string, signal: AbortSignal): Promise<Aux> {
  const { history, log, persistence, replicas } = parts;
  const shelter = chooseShelter(parts);
  const isUnrelated = !history.knows(id);
  const needsCopy = shelter === Shelter.Disk || (isUnrelated && mayWipe(parts, path));
  const copy = needsCopy ? await SafetyCopy.save(parts) : undefined;
  const swaps = shelter === Shelter.Memory;
  try {
    signal.throwIfAborted();
    replicas.dropAll();
    if (shelter === Shelter.None) history.deactivate();
    if (!loadsFromTheStart(parts)) log.notice(LOADING);
    const replacement = { swaps, servesMeanwhile: servesMeanwhile(parts, id), keepsFile: keepsFile(parts), signal };
    return await persistence.loadFromMaster(path, replacement).catch(async (error) => {
      if (copy && shelter === Shelter.Disk) await restore(parts, copy);
      throw error;
    });
  } finally {
    copy?.settle(isUnrelated);
  }
}

/** It goes to its end even if the link is closed meanwhile, since the history still speaks of this data. */
async function restore({ history, log, persistence }: ResyncParts, copy: SafetyCopy): Promise<void> {
  log.notice('MASTER <-> REPLICA sync: Loading the old data again');
  await persistence.loadFromMaster(copy.path, {}).catch((error) => {
    history.deactivate();
    throw error;
  });
}
