import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { SpareDescriptor } from '../core/common/descriptors.ts';
import { LifecycleError } from '../core/execution/lifecycle.ts';
import { attempt } from '../persistence/disk.ts';
import { FileLock } from '../persistence/lock.ts';
import { removeFile } from '../system/file-names.ts';
import { closeHeld, openHeld } from '../system/held-files.ts';
import { replaceSettingsFile } from '../system/settings-file.ts';
import type { Storage } from './member/environment.ts';

const DIGEST_LENGTH = 40;

function digestOf(savedText: string, recentText: string): string {
  return createHash('sha1').update(savedText, 'latin1').update(recentText, 'latin1').digest('hex');
}

/**
 * nodes.conf on disk. Two servers that shared one would both be the same node.
 *
 * Between two saves, a later text may stand in nodes.conf.recent, which is overwritten in place and never synced:
 *
 *     SHA-1 of nodes.conf and this text, in hex │ text │ NUL │ what is left of longer ones
 *
 * It counts only if the digest is right, so a torn or outdated one is passed over.
 */
export class FileStorage implements Storage {
  private readonly lock: FileLock;
  private readonly spare = new SpareDescriptor();
  private readonly recentPath: string;
  private recentDescriptor: number | undefined = undefined;
  private loadedText = '';
  private savedText = '';

  constructor(readonly path: string) {
    this.lock = new FileLock(dirname(path), basename(path));
    this.recentPath = `${path}.recent`;
  }

  load(): string {
    this.loadedText = this.guard(() => this.read());
    return this.loadedText;
  }

  /** A failure stops the server, which could otherwise vote twice or forget which slots it has lost. */
  save(text: string): void {
    this.guard(() => {
      this.spare.use(() => replaceSettingsFile(this.path, text));
      this.savedText = text;
      this.closeRecent();
      removeFile(this.recentPath);
    });
  }

  /** A server that has no descriptor left for the file makes a full save. */
  saveRecent(text: string): void {
    const bytes = Buffer.from(`${digestOf(this.savedText, text)}${text}\0`, 'latin1');
    let writtenBytes = 0;
    attempt(() => {
      this.recentDescriptor ??= openHeld(this.recentPath, 'w', 0o600);
      writtenBytes = writeSync(this.recentDescriptor, bytes, 0, bytes.length, 0);
    });
    if (writtenBytes < bytes.length) this.save(text);
  }

  /** Comes between `load` and the first `save`. A server that was just stopping may have written since the load. */
  async claim(): Promise<void> {
    if ((await this.lock.acquire()) && this.read() === this.loadedText) return;
    throw new LifecycleError(
      `The cluster configuration file ${this.path} is already used by a different node. Give each its own 'dir'.`,
    );
  }

  release(): void {
    this.lock.release();
    this.spare.close();
    this.closeRecent();
  }

  private closeRecent(): void {
    if (this.recentDescriptor !== undefined) closeHeld(this.recentDescriptor);
    this.recentDescriptor = undefined;
  }

  private read(): string {
    const [savedText, recent] = [this.path, this.recentPath].map((path) =>
      existsSync(path) ? readFileSync(path, 'latin1') : '',
    );
    const recentText = recent.slice(DIGEST_LENGTH, recent.indexOf('\0'));
    return recent.startsWith(digestOf(savedText, recentText)) ? recentText : savedText;
  }

  private guard<T>(access: () => T): T {
    try {
      return access();
    } catch (error) {
      throw new LifecycleError(
        `The cluster configuration file ${this.path} can't be used: ${(error as Error).message}`,
      );
    }
  }
}
