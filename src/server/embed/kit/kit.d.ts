import type { Clock, Server, ServerOptions } from '../api.d.ts';

/** The server's clock and the test runner's fake timers, as one. */
export interface TestClock extends Clock {
  /** Turns the runner's fake timers on, and stops them and the server's clock at the same time. */
  freeze(time?: Date | number): Promise<void>;
  /**
   * Freezes both if they are running, and moves them forward from one event to the next. It resolves when the timers
   * and timeouts that became due have run, and the clients have had the answers to all that those made them send.
   */
  advance(milliseconds: number): Promise<void>;
  /** Freezes both if they are running. A later time is reached as by `advance`. */
  set(time: Date | number): Promise<void>;
  /** Brings real timers back, and lets the server's clock run on from where it stands. */
  resume(): Promise<void>;
}

export interface TestServer extends Server {
  readonly clock: TestClock;
  /** The server's clock alone, for a test that wants real timers. */
  readonly serverClock: Clock;
  /** Has a client, a queue or a worker closed after this test or, outside a test, after the last one. Returns it. */
  use<Resource extends object>(resource: Resource): Resource;
}

export interface KitOptions {
  /** With false, the data stays from one test to the next. */
  reset?: boolean;
}

/** Starts a server for this file or `describe` block. It is reset before each test, and stopped after the last. */
export function useRedis(options?: ServerOptions, kitOptions?: KitOptions): TestServer;
