import type { LogLevel } from '../log/log-line.ts';
import { AddressBook } from './addresses.ts';
import { SteadyClock } from './clock.ts';
import { ContactPool } from './contact.ts';
import type { Environment } from './environment.ts';
import { createGuards, createSettings, createTimings } from './options.ts';
import { ScriptQueue } from './script-queue.ts';
import { Storage } from './storage.ts';

/** The moments at which SENTINEL SIMULATE-FAILURE can end the process. */
export const CRASH_POINTS = ['crash-after-election', 'crash-after-promotion'] as const;
export type CrashPoint = (typeof CRASH_POINTS)[number];

/** What the watchers of all of one Sentinel's masters share. */
export class Context {
  /** This Sentinel's id, which outlives a restart. */
  id = '';
  /** The highest epoch heard of, for any master. */
  epoch = 0;
  /** When TILT began, while it lasts. Sentinel then gathers facts and acts on none of them. */
  tiltedSinceMs: number | undefined = undefined;
  readonly crashPoints = new Set<CrashPoint>();
  readonly settings = createSettings();
  readonly guards = createGuards();
  readonly timings = createTimings();
  readonly peerContacts = new ContactPool();
  readonly clock: SteadyClock;
  readonly addresses: AddressBook;
  readonly scripts: ScriptQueue;
  readonly storage: Storage;

  /** `describe` gives the statements that restore the present state. */
  constructor(
    readonly environment: Environment,
    describe: () => string[][],
  ) {
    this.clock = new SteadyClock(() => environment.readClock());
    this.addresses = new AddressBook(environment, this.clock, this.settings);
    this.scripts = new ScriptQueue(environment.scripts, this.clock, this.timings, (type, message) =>
      this.emit('warning', type, message),
    );
    this.storage = new Storage(environment, this.clock, describe);
  }

  get isTilted(): boolean {
    return this.tiltedSinceMs !== undefined;
  }

  /** Logs an event, and publishes it on the channel that has its type for a name. */
  emit(level: LogLevel, type: string, message: string): void {
    this.environment.log(level, `${type} ${message}`);
    this.environment.publish(type, message);
  }

  passCrashPoint(point: CrashPoint): void {
    if (!this.crashPoints.has(point)) return;
    this.environment.log('warning', 'Sentinel CRASH because of SENTINEL simulate-failure');
    this.environment.crash();
  }
}
