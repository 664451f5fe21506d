import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { SpareDescriptor } from '../core/common/descriptors.ts';
import { LifecycleError } from '../core/execution/lifecycle.ts';
import { FileLock } from '../persistence/lock.ts';
import { replaceSettingsFile } from '../system/settings-file.ts';
import type { Storage } from './member/environment.ts';

/** nodes.conf on disk. Two servers that shared one would both be the same node. */
export class FileStorage implements Storage {
  private readonly lock: FileLock;
  private readonly spare = new SpareDescriptor();
  private loadedText = '';

  constructor(readonly path: string) {
    this.lock = new FileLock(dirname(path), basename(path));
  }

  load(): string {
    this.loadedText = this.guard(() => this.read());
    return this.loadedText;
  }

  /** A failure stops the server, which could otherwise vote twice or forget which slots it has lost. */
  save(text: string): void {
    this.guard(() => this.spare.use(() => replaceSettingsFile(this.path, text)));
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
  }

  private read(): string {
    return existsSync(this.path) ? readFileSync(this.path, 'latin1') : '';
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
