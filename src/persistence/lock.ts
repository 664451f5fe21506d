/**
 * Keeps a second server off a data file. Node has no `flock`, so the lock is a Unix socket that its holder listens on.
 * The kernel ends that with the process, and a socket file that refuses connections is a lock that was left behind.
 */
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, realpathSync, rmSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from './disk.ts';

/** The least that any system allows. Node cuts a longer path short without a word. */
const MAX_SOCKET_PATH_BYTES = 103;
const SOCKET_MODE = 0o600;

function socketName(subject: string): string {
  return `.redthread-${createHash('sha1').update(subject).digest('hex').slice(0, 12)}.lock`;
}

function isAnswered(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(path, () => {
      probe.destroy();
      resolve(true);
    });
    probe.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'EAGAIN' || code === 'EACCES'));
  });
}

export class FileLock {
  /** Whether another server had it at the last look. */
  isTaken = false;
  /** Beside the data or, where a socket cannot be, among the system's temporary files. */
  private readonly paths: readonly string[];
  private server: Server | undefined = undefined;
  private isWanted = false;
  private inquiry: Promise<boolean> | undefined = undefined;

  /** `name` is that of the file within `folder`. */
  constructor(
    readonly folder: string,
    readonly name: string,
  ) {
    let realFolder = folder;
    attempt(() => {
      realFolder = realpathSync(folder);
    });
    const paths = [join(realFolder, socketName(name)), join(tmpdir(), socketName(join(realFolder, name)))];
    this.paths = paths.filter((path) => Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES);
  }

  get refusal(): string {
    const socket = this.paths.find((path) => existsSync(path));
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
    this.server?.close();
    this.server = undefined;
  }

  /** Returns the socket file that is in the way, if any. Where no socket can be made at all, there is no locking. */
  private listen(): string | undefined {
    for (const path of this.server ? [] : this.paths) {
      const server = createServer((socket) => socket.destroy()).on('error', () => {});
      if (server.listen({ path, exclusive: true }).listening) {
        attempt(() => chmodSync(path, SOCKET_MODE));
        this.server = server;
        break;
      }
      if (existsSync(path)) return path;
    }
    return undefined;
  }

  private async inquire(path: string): Promise<boolean> {
    const isLive = await isAnswered(path);
    this.inquiry = undefined;
    if (!this.isWanted) return false;
    // A lock that cannot be removed is in a folder where nothing can be written either.
    const isStuck = !isLive && !this.server && attempt(() => rmSync(path, { force: true })) !== undefined;
    this.isTaken = !isStuck && this.listen() !== undefined;
    return !this.isTaken;
  }
}
