import { showCount } from './findings.ts';

const TERMINAL_INTERVAL_MS = 200;
const LOG_INTERVAL_MS = 2000;
const CLEAR_LINE = '\r\x1b[K';

/** Shows on standard error how far a long walk is. A short one shows nothing. */
export class Progress {
  private readonly intervalMs = process.stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS;
  private shownMs = performance.now();
  private doneCount = 0;

  constructor(
    private readonly title: string,
    private readonly totalCount: number,
  ) {}

  advance(count: number): void {
    this.doneCount += count;
    if (performance.now() - this.shownMs < this.intervalMs) return;
    this.shownMs = performance.now();
    const percent = Math.min(100, Math.floor((100 * this.doneCount) / Math.max(this.totalCount, 1)));
    const line = `${this.title}: ${percent}% of ${showCount(this.totalCount, 'key')}`;
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
  }

  end(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
