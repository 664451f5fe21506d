import { appendFileSync, writeSync } from 'node:fs';

export const LOG_LEVELS = ['debug', 'verbose', 'notice', 'warning', 'nothing'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Master, replica, sentinel, or child (which is also the mark of a server that is still starting). */
export type LogRole = 'M' | 'S' | 'X' | 'C';

const LEVEL_MARKS = '.-*#';
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const STANDARD_OUTPUT = 1;

/** Writes Redis's log format from any thread, synchronously, so that no line waits for another thread's event loop. */
export class Log {
  level: LogLevel = 'notice';
  role: LogRole = 'M';
  private collected: string[] | undefined = undefined;

  /** An empty path means standard output. A file is opened for each line, so it can be rotated by renaming it. */
  constructor(readonly path: string) {}

  debug(message: string): void {
    this.write('debug', message);
  }

  verbose(message: string): void {
    this.write('verbose', message);
  }

  notice(message: string): void {
    this.write('notice', message);
  }

  warning(message: string): void {
    this.collected?.push(message);
    this.write('warning', message);
  }

  /** The warnings that `action` gives, whether or not they are logged. */
  collectWarnings(action: () => void): string[] {
    const warnings: string[] = [];
    this.collected = warnings;
    action();
    this.collected = undefined;
    return warnings;
  }

  /** Control characters are escaped, so a message is always one line whatever a client put into it. */
  write(level: LogLevel, message: string): void {
    const rank = LOG_LEVELS.indexOf(level);
    if (rank < LOG_LEVELS.indexOf(this.level)) return;
    const text = message.replace(/\p{Cc}/gu, (control) => `\\x${pad(control.charCodeAt(0).toString(16), 2)}`);
    const line = `${process.pid}:${this.role} ${timestamp(new Date())} ${LEVEL_MARKS[rank]} ${text}\n`;
    try {
      if (this.path === '') writeSync(STANDARD_OUTPUT, line);
      else appendFileSync(this.path, line);
    } catch {
      // A full disk or a closed pipe must not stop the server, and there is nowhere left to report it.
    }
  }
}

function pad(value: number | string, width: number): string {
  return String(value).padStart(width, '0');
}

function timestamp(now: Date): string {
  const time = [now.getHours(), now.getMinutes(), now.getSeconds()].map((part) => pad(part, 2)).join(':');
  return `${pad(now.getDate(), 2)} ${MONTHS[now.getMonth()]} ${now.getFullYear()} ${time}.${pad(now.getMilliseconds(), 3)}`;
}
