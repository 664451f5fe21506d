/** How the background saves, or the rewrites, have gone. */
export class JobRecord {
  count = 0;
  /** Failures since the last success. */
  failureCount = 0;
  lastSeconds = -1;
  lastEndedMs = 0;
  private startedMs: number | undefined = undefined;

  get status(): string {
    return this.failureCount === 0 ? 'ok' : 'err';
  }

  get currentSeconds(): number {
    return this.startedMs === undefined ? -1 : Math.floor((Date.now() - this.startedMs) / 1000);
  }

  begin(): void {
    this.count++;
    this.startedMs = Date.now();
  }

  end(outcome: 'success' | 'failure' | 'abort'): void {
    if (this.startedMs !== undefined) this.lastSeconds = this.currentSeconds;
    this.startedMs = undefined;
    this.lastEndedMs = Date.now();
    if (outcome !== 'abort') this.failureCount = outcome === 'success' ? 0 : this.failureCount + 1;
  }
}
