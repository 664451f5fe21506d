import type { KeyRecord } from '../values/key-record.ts';
import type { Clock } from './clock.ts';

const ACCESS_MASK = 0xff_ffff;

/** Keeps the 24 access bits of records: the second of their last use. */
export class AccessTracker {
  /** False while a client that asked for CLIENT NO-TOUCH is being served. */
  isEnabled = true;

  constructor(private readonly clock: Clock) {}

  /** For a new key. */
  start(record: KeyRecord): void {
    record.access = this.second;
  }

  touch(record: KeyRecord): void {
    const { second } = this;
    if (this.isEnabled && record.access !== second) record.access = second;
  }

  private get second(): number {
    return (this.clock.nowMs / 1000) & ACCESS_MASK;
  }
}
