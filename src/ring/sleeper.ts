import type { Doorbell } from './doorbell.ts';

/** Sends a thread to sleep on its doorbell, at once or after it has looked for work for a while. */
export class Sleeper {
  /** A thread that lingers needs no wake-up, and burns its CPU meanwhile. */
  lingerMs = 0;
  private lingerUntilMs = 0;
  private isLingering = false;

  constructor(
    private readonly bell: Doorbell,
    private readonly hasWork: () => boolean,
    private readonly wake: () => void,
  ) {}

  /** Has `wake` called when there is work. Returns false, and arranges nothing, if there is some already. */
  sleep(): boolean {
    if (this.lingerMs === 0) return this.bell.sleep(this.hasWork, this.wake);
    this.lingerUntilMs = performance.now() + this.lingerMs;
    if (!this.isLingering) setImmediate(this.look);
    this.isLingering = true;
    return true;
  }

  /** Between two looks, the event loop serves the thread's sockets. */
  private readonly look = (): void => {
    if (performance.now() < this.lingerUntilMs) {
      setImmediate(this.look);
      if (this.hasWork()) this.wake();
    } else {
      this.isLingering = false;
      if (!this.bell.sleep(this.hasWork, this.wake)) this.wake();
    }
  };
}
