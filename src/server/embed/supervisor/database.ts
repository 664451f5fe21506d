/** The supervisor's part of `open`: the folder, its lock, and a socket that only this user can reach. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../../config/config.ts';
import { FileLock } from '../../../persistence/lock.ts';
import { MAX_SOCKET_PATH_BYTES } from '../../../system/socket-path.ts';
import type { HostLink } from '../../supervisor.ts';
import { connectTo, type DatabaseAddress, runFolderOf, writeAddress } from '../address-file.ts';
import type { DatabaseOptions, ServerOptions } from '../api.d.ts';
import { codedError } from '../errors.ts';
import { makeScratchFolder, PRIVATE_FOLDER_MODE, removeFolder } from '../scratch-folder.ts';
import { makeDataFolder } from './options.ts';
import type { Fleet } from './topology.ts';
import { passwordOf, socketUrl } from './whereabouts.ts';

export interface OpenedDatabase extends DatabaseAddress {
  readonly link: HostLink;
  /** These must go when the process ends. */
  readonly temporaryFolders: readonly string[];
}

const POLL_MS = 20;
const PATIENCE_MS = 10_000;
/** Long enough for a program that has its reply to make its next call, which then need not wake the core. */
const LINGER_MICROSECONDS = 20;
const SOCKET_NAME = 'socket';
/** Replaying this much takes about a fifth of a second, at every `open`. */
const REWRITE_MIN_SIZE = '16mb';

async function isServed(dir: string): Promise<boolean> {
  try {
    const probe = connectTo(dir);
    await once(probe, 'connect');
    probe.destroy();
    return true;
  } catch {
    return false;
  }
}

/** A holder that does not answer is opening or closing. So this waits, and after a refusal `attach` finds it ready. */
async function lockFolder(dir: string): Promise<FileLock> {
  const lock = new FileLock(dir, 'open');
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (!(await lock.acquire())) {
    if ((await isServed(dir)) || performance.now() > deadlineMs) {
      lock.release();
      throw codedError('REDTHREAD_LOCKED', `The database in ${dir} is open already. Use attach() to share it`);
    }
    await sleep(POLL_MS);
  }
  return lock;
}

/** Some file systems, such as those that a virtual machine shares with its host, cannot hold a socket. */
async function canListenAt(path: string): Promise<boolean> {
  if (Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) return false;
  const probe = createServer((socket) => socket.destroy()).listen({ path, exclusive: true });
  return once(probe, 'listening').then(
    () => once(probe.close(), 'close').then(() => true),
    () => false,
  );
}

/** The AOF alone keeps the data, so that closing has nothing to write. Without it, the usual `save` rules apply. */
function storageOptions(dir: string, { appendonly }: DatabaseOptions): ServerOptions {
  const hasAof = appendonly !== false && String(appendonly).toLowerCase() !== 'no';
  return { dir, ...(hasAof && { appendonly: true, save: '', 'auto-aof-rewrite-min-size': REWRITE_MIN_SIZE }) };
}

export class DatabaseFolder {
  private lock: FileLock | undefined;
  private readonly temporaryFolders: string[] = [];

  /** With no `dir`, nothing is stored. */
  async open(fleet: Fleet, dir: string | undefined, given: DatabaseOptions): Promise<OpenedDatabase> {
    const options = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    const fixed = Object.keys(options).find((name) => /^(?:dir|unixsocket|unixsocketperm)$/i.test(name));
    if (fixed) throw new Error(`options: open() chooses ${fixed} itself`);
    if (dir !== undefined) await this.claim(dir);
    const path = await this.chooseSocket(dir);
    const defaults = {
      port: 0,
      'io-linger-microseconds': availableParallelism() > 1 ? LINGER_MICROSECONDS : 0,
      ...(dir !== undefined && storageOptions(dir, given)),
    };
    const socket = { unixsocket: path, ...(process.platform !== 'win32' && { unixsocketperm: '600' as const }) };
    let address!: DatabaseAddress;
    // Another process may look for it during a long load.
    const onConfigured = (config: Config): void => {
      const password = passwordOf(config);
      address = { path, url: socketUrl(path, password), password };
      if (dir !== undefined) writeAddress(dir, address);
    };
    const [{ run, scratchFolder }] = await fleet.launch(
      1,
      { ...defaults, ...options, ...socket },
      { isDatabase: true, onConfigured },
    );
    const temporaryFolders = [...this.temporaryFolders, ...(scratchFolder === undefined ? [] : [scratchFolder])];
    return { ...address, link: run?.supervisor.hostLink as HostLink, temporaryFolders };
  }

  /** Comes after the server has ended. */
  release(): void {
    for (const folder of this.temporaryFolders.splice(0)) removeFolder(folder);
    this.lock?.release();
  }

  /** The socket lies in a private folder, since a socket's own mode can be set only once it is listening. */
  private async claim(dir: string): Promise<void> {
    makeDataFolder(dir);
    this.lock = await lockFolder(dir);
    const folder = runFolderOf(dir);
    removeFolder(folder);
    mkdirSync(folder, PRIVATE_FOLDER_MODE);
    this.temporaryFolders.push(folder);
  }

  private async chooseSocket(dir: string | undefined): Promise<string> {
    if (process.platform === 'win32') return `\\\\.\\pipe\\redthread-${randomBytes(16).toString('hex')}`;
    const beside = dir === undefined ? undefined : join(runFolderOf(dir), SOCKET_NAME);
    if (beside && (await canListenAt(beside))) return beside;
    const folder = makeScratchFolder();
    this.temporaryFolders.push(folder);
    return join(folder, SOCKET_NAME);
  }
}
