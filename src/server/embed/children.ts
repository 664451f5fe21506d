import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';

/**
 * The processes that this thread has started. Only its own event loop can collect them, so any that it leaves behind
 * would stay defunct for as long as the host lives.
 */
export class Children {
  private readonly endings = new Map<ChildProcess, Promise<void>>();

  /** `count` tells the supervisor how many there are. */
  constructor(count: Int32Array) {
    subscribe('child_process', (message) => {
      const child = (message as { process: ChildProcess }).process;
      const ending = new Promise((resolve) => child.once('exit', resolve).once('error', resolve)).then(() => {
        this.endings.delete(child);
        Atomics.sub(count, 0, 1);
      });
      this.endings.set(child, ending);
      Atomics.add(count, 0, 1);
    });
  }

  /** Kills them all. The server takes that as it would any crash of theirs. */
  async end(): Promise<void> {
    for (const [child, ending] of this.endings) {
      // A spawn that threw has no process, and no event will come for it.
      if (child.pid !== undefined && child.kill('SIGKILL')) await ending;
    }
  }
}
