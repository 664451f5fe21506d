import { Pacer, type SteadyClock } from './clock.ts';
import type { Environment } from './environment.ts';

const RETRY_MS = 10_000;

/** Decides when the config file is written: at once for a promise to others, and once a tick for mere news. */
export class Storage {
  private isStale = false;
  private readonly retries: Pacer;

  constructor(
    private readonly environment: Pick<Environment, 'save' | 'log'>,
    clock: SteadyClock,
    private readonly describe: () => string[][],
  ) {
    this.retries = new Pacer(clock);
  }

  /** Returns whether the state is now on disk. */
  saveNow(): boolean {
    try {
      this.environment.save(this.describe());
    } catch (error) {
      const warning = 'WARNING: Sentinel was not able to save the new configuration on disk!!!';
      this.environment.log('warning', `${warning}: ${(error as Error).message}`);
      this.isStale = true;
      return false;
    }
    this.environment.log('notice', 'Sentinel new configuration saved on disk');
    this.isStale = false;
    this.retries.hurry();
    return true;
  }

  saveSoon(): void {
    this.isStale = true;
  }

  tick(): void {
    if (this.isStale && this.retries.takeTurn(RETRY_MS)) this.saveNow();
  }
}
