/** The start of a server: which files hold the truth, and loading them. */

import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { FilesTaken, LifecycleError } from '../core/execution/lifecycle.ts';
import { nameAof } from './aof/default.ts';
import { AofFolder } from './aof/folder.ts';
import { Ledger } from './aof/ledger.ts';
import { Replay } from './aof/replay.ts';
import { attempt, isSystemError, reasonOf } from './disk.ts';
import { LoadError } from './loading.ts';
import type { FileLock } from './lock.ts';
import type { Storage } from './storage.ts';
import { clearTemporaryFiles } from './temporary-files.ts';

const LOSSES = {
  always: 'Neither a crash nor a power loss loses an acknowledged write.',
  everysec: 'A crash of the server loses no acknowledged write, and a power loss those of about the last second.',
  no: 'A crash of the server loses no acknowledged write, and a power loss those that the system has not yet written.',
};
const UNSYNCED_REWRITES = "With 'no-appendfsync-on-rewrite', a power loss during a save or a rewrite loses more.";

async function hold(lock: FileLock | undefined): Promise<void> {
  if (lock && !(await lock.acquire())) throw new FilesTaken(`${lock.refusal}. Give each server its own 'dir'.`);
}

function conflict(finding: string, folder: AofFolder, dumpPath: string, toUseAof: string): LifecycleError {
  const toUseDump = existsSync(dumpPath) ? 'To use the dump' : 'To start empty';
  return new LifecycleError(
    `${finding} To use the AOF, ${toUseAof}. ${toUseDump}, move ${folder.path} away. No file has been changed.`,
  );
}

/** Throws if starting would pass over data. Otherwise returns whether the AOF is at least as new as the dump. */
function judge({ aof, dumps, log }: Storage, folder: AofFolder, ledger: Ledger | undefined): boolean {
  const { path } = dumps;
  const position = ledger?.readPosition();
  if (!ledger || position === undefined) {
    if (existsSync(path)) log.warning(`Nothing shows whether ${path} or the AOF in ${folder.dir} is newer.`);
    return true;
  }
  const dumpPosition = ledger.positionOf(path);
  if (ledger.isRetired && !ledger.isRevived) return dumpPosition !== undefined && dumpPosition <= position;
  const switchOn = "start with 'appendonly yes'";
  if (dumpPosition === undefined) {
    const finding = `${path} is not the dump that was written with the AOF in ${folder.path}.`;
    throw conflict(finding, folder, path, `move the dump away${aof.isEnabled ? '' : ` and ${switchOn}`}`);
  }
  if (dumpPosition < position && !aof.isEnabled) {
    throw conflict(`The AOF is off, but ${folder.path} has writes that ${path} lacks.`, folder, path, switchOn);
  }
  // Neither a crash nor a full disk leaves the AOF behind a listed dump. Someone may mean to undo its last writes.
  if (dumpPosition > position && aof.isEnabled && ledger.lists(path)) {
    const finding = `The AOF in ${folder.path} has been cut back, and lacks writes that ${path} has.`;
    throw conflict(finding, folder, path, 'move the dump away');
  }
  return dumpPosition <= position;
}

/** With the AOF off, one that is there must not be ahead of the dump, and is retired. */
async function reviewUnusedAof(storage: Storage, folder: AofFolder): Promise<void> {
  const { log, disk } = storage;
  if (!folder.exists) return;
  const ledger = Ledger.read(folder);
  // An AOF that a running server writes is no concern of this one's.
  if (ledger && !ledger.isRetired && (await folder.lock.acquire())) {
    folder.read();
    judge(storage, folder, ledger);
    clearTemporaryFiles(disk, folder.pathWith(''));
    const error = attempt(() => ledger.retire());
    if (error) log.warning(`The AOF could not be marked as retired: ${reasonOf(error)}`);
  }
  folder.lock.release();
  log.warning(`There is an AOF in ${folder.dir}, which is not loaded because 'appendonly' is off.`);
}

async function loadDump({ dumps, loading }: Storage): Promise<void> {
  if (existsSync(dumps.path)) await loading.run(dumps.load());
}

/**
 * A dump beside another server's AOF may have writes that the AOF lacks, and the next save would replace it. It gets a
 * second name, so it also stays in place for whoever goes back to that server.
 */
function keepPassedOverDump({ dumps, disk, log }: Storage): void {
  const { path } = dumps;
  if (!existsSync(path)) return;
  const keptPath = `${path}.passed-over-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  // Where a file cannot have two names, it is moved.
  if (attempt(() => disk.link(realpathSync(path), keptPath))) disk.rename(path, keptPath);
  disk.syncFolder(dirname(path));
  log.warning(`The AOF has been loaded, and the dump has not. It is kept as ${keptPath}`);
}

async function startWithAof(storage: Storage, folder: AofFolder): Promise<void> {
  const { aof, dumps, loading, log, disk } = storage;
  clearTemporaryFiles(disk, folder.pathWith(''));
  folder.read();
  const ledger = Ledger.read(folder);
  const hasFiles = folder.files.length > 0;
  if (!hasFiles && ledger && !ledger.isRetired) {
    throw new LoadError(`${folder.pathWith('.manifest')} is missing. Restore it, or move ${folder.path} away`);
  }
  if (hasFiles && judge(storage, folder, ledger)) {
    await loading.run(new Replay(storage, folder).run());
    // Only now is it known how much of a torn AOF is whole.
    if (!ledger?.isBehind(dumps.path)) {
      if (ledger?.readPosition() === undefined) keepPassedOverDump(storage);
      dumps.startCounting(false);
      aof.resume(folder, ledger);
      return;
    }
    loading.clear();
  }
  if (hasFiles) {
    const reason = ledger?.isRetired ? 'had been switched off' : 'is behind the dump';
    log.warning(`The AOF in ${folder.path} ${reason}, so it is built anew from ${dumps.path}.`);
  }
  await loadDump(storage);
  aof.create(folder);
}

function describeSafety({ aof, dumps, config }: Storage): string {
  const dir = config.resolvePath('.');
  if (aof.isEnabled) {
    const policy = config.get('appendfsync');
    const exception = policy !== 'no' && config.get('no-appendfsync-on-rewrite') ? ` ${UNSYNCED_REWRITES}` : '';
    return `The data is kept in ${dir}, with the AOF on. ${LOSSES[policy]}${exception}`;
  }
  if (dumps.hasRules) return `The data is saved in ${dir}, with the AOF off. A crash loses all since the last save.`;
  return `Nothing is saved in ${dir} unless a client asks. A crash or a restart loses all since then.`;
}

/** Throws LifecycleError. */
export async function loadAtStart(storage: Storage): Promise<void> {
  const { aof, dumps, disk, config, log } = storage;
  await nameAof(disk, config);
  const folder = new AofFolder(disk, config);
  try {
    dumps.updateLock();
    await hold(dumps.lock);
    if (aof.isEnabled) await hold(folder.lock);
    clearTemporaryFiles(disk, dumps.path);
    if (aof.isEnabled) {
      await startWithAof(storage, folder);
    } else {
      await reviewUnusedAof(storage, folder);
      await loadDump(storage);
    }
  } catch (error) {
    dumps.lock?.release();
    folder.lock.release();
    if (error instanceof LoadError) throw new LifecycleError(`Fatal error loading the DB: ${error.message}. Exiting.`);
    if (isSystemError(error)) throw new LifecycleError(`The data in ${folder.dir} can't be used: ${error.message}`);
    throw error;
  }
  log.notice(describeSafety(storage));
}
