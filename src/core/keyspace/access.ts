/**
 * The 24 access bits of a record, from which eviction judges how much a key is worth.
 *
 *     by recency:    the second of its last use
 *     by frequency:  the minute of its last use: 16 bits │ counter: 8 bits
 *
 * The counter is logarithmic: the higher it is, the less likely a use is to raise it. It falls while the key lies idle.
 */
import type { Random } from '../../numbers/random.ts';
import type { Clock } from '../common/clock.ts';
import { NULL } from '../memory/ref.ts';
import type { KeyRecord } from './key-record.ts';

const SECOND_MASK = 0xff_ffff;
const MINUTE_MASK = 0xffff;
const COUNTER_BITS = 8;
const MAX_FREQUENCY = 255;
/** A new key starts above zero, so that it lives long enough to be used. */
const FIRST_FREQUENCY = 5;
/** A key that seems to come from this near a future was used before the system's clock was set back. */
const SETBACK_SECONDS = 3600;

export class AccessTracker {
  /** False while a client that asked for CLIENT NO-TOUCH is being served. */
  isEnabled = true;
  /** True under an LFU policy. */
  countsFrequency = false;
  /** True under an LRM policy, for which only a change is a use. */
  countsChanges = false;
  logFactor = 10;
  decayMinutes = 1;
  /** The record that the running command has last looked up for a write. */
  lastWritten = NULL;

  constructor(
    private readonly clock: Clock,
    private readonly random: Random,
  ) {}

  /** For a new key. */
  start(record: KeyRecord): void {
    if (this.countsFrequency) this.setFrequency(record, FIRST_FREQUENCY);
    else record.access = this.second;
  }

  touch(record: KeyRecord): void {
    if (this.isEnabled === false || this.countsChanges) return;
    if (this.countsFrequency) {
      this.countUse(record);
    } else {
      const { second } = this;
      if (record.access !== second) record.access = second;
    }
  }

  /** A command that checks a key and then changes it uses it once. */
  touchForWrite(record: KeyRecord): void {
    if (record.ref !== this.lastWritten) this.touch(record);
    this.lastWritten = record.ref;
  }

  /** Meaningful unless `countsFrequency`. */
  idleSeconds(record: KeyRecord): number {
    const seconds = (this.second - record.access) & SECOND_MASK;
    return seconds > SECOND_MASK - SETBACK_SECONDS ? 0 : seconds;
  }

  /** Does nothing if `countsFrequency`. */
  setIdleSeconds(record: KeyRecord, seconds: number): void {
    if (this.countsFrequency) return;
    record.access = (this.second - Math.min(seconds, SECOND_MASK - SETBACK_SECONDS)) & SECOND_MASK;
  }

  /** From 0 to 255. Meaningful if `countsFrequency`. */
  frequency(record: KeyRecord): number {
    const { access } = record;
    const idleMinutes = (this.minute - (access >>> COUNTER_BITS)) & MINUTE_MASK;
    const decay = this.decayMinutes === 0 ? 0 : Math.floor(idleMinutes / this.decayMinutes);
    return Math.max((access & MAX_FREQUENCY) - decay, 0);
  }

  /** Does nothing unless `countsFrequency`. */
  setFrequency(record: KeyRecord, frequency: number): void {
    if (this.countsFrequency) record.access = (this.minute << COUNTER_BITS) | frequency;
  }

  /** The higher, the sooner the key should be evicted. */
  coldness(record: KeyRecord): number {
    return this.countsFrequency ? MAX_FREQUENCY - this.frequency(record) : this.idleSeconds(record);
  }

  /** Multiplying is much the quicker, and as exact: the double for 0.001 is a hair above it. */
  get second(): number {
    return (this.clock.nowMs * 0.001) & SECOND_MASK;
  }

  private get minute(): number {
    return (this.clock.nowMs / 60_000) & MINUTE_MASK;
  }

  private countUse(record: KeyRecord): void {
    const frequency = this.frequency(record);
    const odds = Math.max(frequency - FIRST_FREQUENCY, 0) * this.logFactor + 1;
    const rises = frequency < MAX_FREQUENCY && this.random.fraction() * odds < 1;
    this.setFrequency(record, rises ? frequency + 1 : frequency);
  }
}
