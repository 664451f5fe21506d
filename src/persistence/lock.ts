/**
 * Keeps a second server off a data file. Node has no `flock`, so the lock is a Unix socket that its holder listens on.
 * The kernel ends that with the process, and a socket file that refuses connections is a lock that was left behind.
 *
 * Taking a free lock is one step. Clearing a stale one is two, a probe and a removal, and between them a rival could
 * clear it and put its own there. So whoever takes or clears a lock first puts up a notice: a socket beside it, with a
 * name of its own. It clears the lock only if it then finds no other live notice. Of two rivals, the later one to look
 * sees the other's; if both do, both step back for a random time.
 *
 * Windows has no such sockets, and needs none of this: see windows-lock.ts.
 */

import { createHash, randomBytes, randomInt } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import { HAS_NAMED_PIPES, pipePath, temporarySocketPath } from '../system/socket-path.ts';
import { attempt } from './disk.ts';
import { takeWindowsLock } from './windows-lock.ts';

/** The least that any system allows for a socket. Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = 103;
const SOCKET_MODE = 0o600;
/** A notice has as many random digits in its place, so its path fits wherever the lock's does. */
const EXTENSION = 'lock';
const MAX_STEP_BACK_MS = 30;
const MAX_ROUNDS = 200;

interface Notice {
  readonly path: string;
  readonly server: Server;
}

function socketName(subject: string): string {
  return `.redthread-${createHash('sha1').update(subject).digest('hex').slice(0, 12)}.${EXTENSION}`;
}

/** Beside the data or, where a socket cannot be, among the system's temporary files. Windows uses both. */
function placesFor(folder: string, name: string): string[] {
  let realFolder = folder;
  attempt(() => {
    // Unlike the other, this one also mends letter case, short names and substituted drives.
    realFolder = realpathSync.native(folder);
  });
  const subject = join(realFolder, name);
  if (HAS_NAMED_PIPES)
    return [join(realFolder, socketName(name.toLowerCase())), pipePath(socketName(subject.toLowerCase()))];
  const paths = [join(realFolder, socketName(name)), temporarySocketPath(socketName(subject))];
  return paths.filter((path) => Buffer.byteLength(path) <= MAX_PATH_BYTES);
}

/** Closing the server removes the file. */
function listenAt(path: string): Server | undefined {
  const server = createServer((socket) => socket.destroy()).on('error', () => {});
  if (!server.listen({ path, exclusive: true }).listening) return undefined;
  attempt(() => chmodSync(path, SOCKET_MODE));
  return server;
}

/** Only a refusal proves it. Any other error, such as a lack of descriptors, says nothing of the holder. */
function isStale(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(path, () => {
      probe.destroy();
      resolve(false);
    });
    probe.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'ECONNREFUSED' || code === 'ENOTSOCK'));
  });
}

function stemOf(lockPath: string): string {
  return lockPath.slice(0, -EXTENSION.length);
}

/** Undefined where no socket can be made. */
function putUpNotice(lockPath: string): Notice | undefined {
  const path = stemOf(lockPath) + randomBytes(EXTENSION.length / 2).toString('hex');
  const server = listenAt(path);
  return server ? { path, server } : existsSync(path) ? putUpNotice(lockPath) : undefined;
}

/** Also removes the notices of servers that were killed. In a folder that cannot be listed, it finds none. */
async function hasRival(lockPath: string, notice: Notice): Promise<boolean> {
  const folder = dirname(lockPath);
  let names: string[] = [];
  attempt(() => {
    names = readdirSync(folder);
  });
  for (const path of names.map((name) => join(folder, name))) {
    if (!path.startsWith(stemOf(lockPath)) || path === lockPath || path === notice.path) continue;
    if (!(await isStale(path))) return true;
    attempt(() => rmSync(path, { force: true }));
  }
  // A socket refuses for an instant before it listens, so a rival may have removed ours.
  return !existsSync(notice.path);
}

/** Returns false if the lock is stale and cannot be removed. */
async function clearIfStale(path: string): Promise<boolean> {
  for (let round = 0; round < MAX_ROUNDS && (await isStale(path)); round++) {
    const notice = putUpNotice(path);
    if (!notice) return false;
    try {
      if (!(await hasRival(path, notice)) && (await isStale(path)))
        return !attempt(() => rmSync(path, { force: true }));
    } finally {
      notice.server.close();
    }
    await wait(randomInt(MAX_STEP_BACK_MS));
  }
  return true;
}

export class FileLock {
  /** Whether another server had it at the last look. */
  isTaken = false;
  private readonly paths: readonly string[];
  private holder: { close(): void } | undefined = undefined;
  private isWanted = false;
  private inquiry: Promise<boolean> | undefined = undefined;

  /** `name` is that of the file within `folder`. */
  constructor(
    readonly folder: string,
    readonly name: string,
  ) {
    this.paths = placesFor(folder, name);
  }

  get refusal(): string {
    const socket = HAS_NAMED_PIPES ? this.paths[0] : this.paths.find((path) => existsSync(path));
    return `${join(this.folder, this.name)} is in use by another server, which holds the lock ${socket}`;
  }

  /** Resolves to false if another server has the lock. */
  async acquire(): Promise<boolean> {
    return this.tryAcquire() || (this.inquiry as Promise<boolean>);
  }

  /** Returns false if that cannot be done at once. It may then be a moment later. */
  tryAcquire(): boolean {
    this.isWanted = true;
    const found = this.listen();
    this.isTaken &&= found !== undefined;
    if (found !== undefined) this.inquiry ??= this.inquire(found);
    return found === undefined;
  }

  release(): void {
    this.isWanted = false;
    this.holder?.close();
    this.holder = undefined;
  }

  /** Returns the socket file that is in the way, if any. Where no socket can be made at all, there is no locking. */
  private listen(): string | undefined {
    if (HAS_NAMED_PIPES) {
      this.holder ??= takeWindowsLock(this.paths[0], this.paths[1]);
      return this.holder ? undefined : this.paths[0];
    }
    for (const path of this.holder ? [] : this.paths) {
      if (existsSync(path)) return path;
      const notice = putUpNotice(path);
      if (!notice) continue;
      this.holder = listenAt(path);
      notice.server.close();
      return this.holder ? undefined : path;
    }
    return undefined;
  }

  private async inquire(path: string): Promise<boolean> {
    // A lock that cannot be removed is in a folder where nothing can be written either.
    const isStuck = HAS_NAMED_PIPES ? await nextTurn(false) : !(await clearIfStale(path));
    this.inquiry = undefined;
    if (!this.isWanted) return false;
    this.isTaken = !isStuck && this.listen() !== undefined;
    return !this.isTaken;
  }
}
