/** The two ways to a database: over the rings for the process that opened it, and over its socket for the others. */
import type { Command } from '../api.d.ts';

export interface ChannelEvents {
  /** RESP, which is valid only during the call. */
  received(bytes: Buffer, start: number, end: number): void;
  /** Comes last. */
  closed(): void;
}

/** One client's connection. */
export interface Channel {
  /** The commands that are sent in one turn travel together. */
  send(command: Command): void;
  /** Whether it keeps the process alive. It does not at first. */
  hold(isHeld: boolean): void;
  /** The server runs what it has been sent, but for a command that would block, and then closes the connection. */
  end(): void;
}

export interface Transport {
  /** What a connection logs in with, or empty. */
  readonly password: string;
  /** Whether commands run in the order in which they were sent, even on different connections. */
  readonly isOrdered: boolean;
  connect(events: ChannelEvents): Channel;
}

const RESOLVED = Promise.resolve();

/** Runs a task once the code that is running has finished. Fake timers can hold `nextTick` back, but not this. */
export function soon(task: () => void): void {
  void RESOLVED.then(task);
}
