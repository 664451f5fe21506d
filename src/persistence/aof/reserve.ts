import { randomBytes } from 'node:crypto';
import { appendAll, attempt, type Disk } from '../disk.ts';

const RESERVE_BYTES = 128 * 1024;

/**
 * Room on the disk, held in a file with no name. A batch has been run by the time that its writes find the disk full.
 * Giving up this room lets them through, and later writes are refused before they run.
 */
export class Reserve {
  private fd: number | undefined = undefined;
  private isSpent = false;

  constructor(
    private readonly disk: Disk,
    path: string,
  ) {
    const error = attempt(() => {
      this.fd = disk.create(path);
      disk.remove(path);
      this.fill(this.fd);
    });
    if (error) this.close();
  }

  /** Returns whether there was any room to give up. */
  spend(): boolean {
    const { fd } = this;
    if (fd === undefined || this.isSpent) return false;
    this.isSpent = true;
    return attempt(() => this.disk.truncate(fd, 0)) === undefined;
  }

  /** Returns whether the room is held again. */
  restore(): boolean {
    const { fd } = this;
    if (fd === undefined || !this.isSpent) return true;
    this.isSpent = false;
    if (attempt(() => this.fill(fd))) this.spend();
    return !this.isSpent;
  }

  close(): void {
    if (this.fd !== undefined) this.disk.close(this.fd);
    this.fd = undefined;
  }

  /** With random bytes, which no file system can compress. */
  private fill(fd: number): void {
    appendAll(this.disk, fd, randomBytes(RESERVE_BYTES));
  }
}
