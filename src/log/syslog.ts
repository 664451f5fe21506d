/** syslog's socket takes datagrams, which Node cannot send over a Unix socket. So `logger` is fed the lines. */
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogLevel } from './log-line.ts';

const PRIORITIES = { debug: 'debug', verbose: 'info', notice: 'notice', warning: 'warning', nothing: 'warning' };
/** Lines wait for a syslog that has stalled, up to this much. */
const MAX_WAITING_BYTES = 8 * 1024 ** 2;
const MAX_CLOSE_MS = 2000;

type Logger = ChildProcessByStdio<Writable, null, null>;

export class Syslog {
  /** One for each level, because only some versions of the program take a priority with each line. */
  private readonly loggers = new Map<LogLevel, Logger>();
  private lostCount = 0;

  constructor(
    private readonly ident: string,
    private readonly facility: string,
  ) {}

  /** Starts the programs for the usual levels now, while that is cheap. Returns whether they could be started. */
  open(): boolean {
    return this.loggerFor('notice') !== undefined && this.loggerFor('warning') !== undefined;
  }

  readonly write = (level: LogLevel, message: string): void => {
    const input = this.loggerFor(level)?.stdin;
    if (!input || input.writableLength > MAX_WAITING_BYTES) {
      this.lostCount++;
      return;
    }
    if (this.lostCount > 0) input.write(`${this.lostCount} lines could not be sent to syslog\n`);
    this.lostCount = 0;
    input.write(`${message}\n`);
  };

  /** Resolves once the programs have been given every line. They end when they have sent them. */
  async close(): Promise<void> {
    const inputs = [...this.loggers.values()].map(({ stdin }) => stdin.end());
    const written = Promise.allSettled(inputs.map((input) => finished(input, { readable: false })));
    await Promise.race([written, sleep(MAX_CLOSE_MS, undefined, { ref: false })]);
    for (const input of inputs) input.destroy();
  }

  private loggerFor(level: LogLevel): Logger | undefined {
    const running = this.loggers.get(level);
    if (running) return running;
    const args = ['-t', `${this.ident}[${process.pid}]`, '-p', `${this.facility}.${PRIORITIES[level]}`];
    // Detached, so that Ctrl-C does not end it before the server's last lines.
    const logger = spawn('logger', args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    logger.on('error', () => {}).once('exit', () => this.loggers.delete(level));
    if (logger.pid === undefined) return undefined;
    logger.stdin.on('error', () => {});
    logger.unref();
    this.loggers.set(level, logger);
    return logger;
  }
}
