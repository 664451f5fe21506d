import { appendFileSync, writeSync } from 'node:fs';
import { escapeControls, formatLine, type LineStyle, LOG_LEVELS, type LogLevel, type LogRole } from './log-line.ts';

const STANDARD_OUTPUT = 1;
const RETRY_MS = 1;
const REDACTED = '*redacted*';
const neverSet = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

/** Node makes a pipe non-blocking. Like Redis, this waits for a slow reader rather than lose the line. */
function writeToStandardOutput(line: string): void {
  const bytes = Buffer.from(line);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(STANDARD_OUTPUT, bytes, done);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(neverSet, 0, 0, RETRY_MS);
    }
  }
}

/** Writes the log from any thread, synchronously, so that no line waits for another thread's event loop. */
export class Log implements LineStyle {
  level: LogLevel = 'notice';
  role: LogRole = 'M';
  format: LineStyle['format'] = 'legacy';
  timestampFormat: LineStyle['timestampFormat'] = 'legacy';
  hidesUserData = false;
  showsCrashes = true;
  /** Also gets each message that is logged. */
  copyTo: ((level: LogLevel, message: string) => void) | undefined = undefined;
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

  /** A key, a value or anything else that a client chose must pass through this on its way into a message. */
  userData(text: string): string {
    return this.hidesUserData ? REDACTED : text;
  }

  /** The same for a command's error, which may repeat its arguments. Its code stays. */
  errorReply(text: string): string {
    return this.hidesUserData ? `${/^[A-Z]+ /.exec(text)?.[0] ?? ''}${REDACTED}` : text;
  }

  /** Takes an uncaught error as `inspect` shows it. Its message and its properties may hold anything. */
  crashReport(report: string): void {
    if (!this.showsCrashes) return;
    const [first, ...rest] = report.split('\n');
    if (!this.hidesUserData) for (const line of [first, ...rest]) this.warning(line);
    else {
      this.warning(`${/^\w*Error\b/.exec(first)?.[0] ?? 'Error'}: ${REDACTED}`);
      for (const line of rest) if (/^ +at .*:\d+:\d+\)?(?: \{)?$/.test(line)) this.warning(line);
    }
  }

  /** The warnings that `action` gives, whether or not they are logged. */
  collectWarnings(action: () => void): string[] {
    const warnings: string[] = [];
    this.collected = warnings;
    action();
    this.collected = undefined;
    return warnings;
  }

  write(level: LogLevel, message: string): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.level)) return;
    const text = escapeControls(message);
    this.copyTo?.(level, text);
    const line = formatLine(this, level, text);
    try {
      if (this.path === '') writeToStandardOutput(line);
      else appendFileSync(this.path, line);
    } catch {
      // A full disk or a closed pipe must not stop the server, and there is nowhere left to report it.
    }
  }
}
