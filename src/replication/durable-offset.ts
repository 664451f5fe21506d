import type { Persistence } from '../persistence/persistence.ts';
import type { History } from './history.ts';

/**
 * Up to where in its master's stream a replica's AOF is safe on disk. The AOF counts its own bytes, so the two offsets
 * are noted at one moment, and the stream's counts once the AOF has been synced that far.
 */
export class DurableOffset {
  private offset: number | undefined = undefined;
  private noted: { readonly aofOffset: number; readonly offset: number } | undefined = undefined;

  constructor(
    private readonly aof: Persistence['aof'],
    private readonly history: History,
  ) {}

  /** Call it between batches. Undefined while there is no complete AOF. */
  update(): number | undefined {
    const { aof, history, noted } = this;
    if (!aof.isEnabled || aof.syncedOffset < 0) {
      this.offset = this.noted = undefined;
    } else if (aof.syncedOffset >= aof.offset) {
      this.offset = history.offset;
      this.noted = undefined;
    } else if (noted === undefined || aof.syncedOffset >= noted.aofOffset) {
      this.offset = noted?.offset ?? this.offset;
      this.noted = { aofOffset: aof.offset, offset: history.offset };
    }
    return this.offset;
  }
}
