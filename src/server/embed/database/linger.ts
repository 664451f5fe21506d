import { availableParallelism } from 'node:os';
import { realElapsedMs } from '../host/real-timers.ts';

const LINGER_MS = 0.1;
const MOST_MISSES = 3;
const REQUESTS_BETWEEN_TRIALS = 64;

/**
 * Waking a thread takes longer than most commands. So for a moment after a request, the host looks for the reply in each
 * turn of its event loop, and serves its timers and sockets as usual between looks.
 *
 * That is wasted on slow commands, and it holds the core up if the two share a CPU. So after a few misses in a row, it
 * is only tried now and then.
 */
export class Linger {
  private readonly hasCpu = availableParallelism() > 1;
  private untilMs = 0;
  private missCount = 0;
  private requestCount = 0;

  begin(): void {
    const isWorthIt = this.missCount < MOST_MISSES || ++this.requestCount % REQUESTS_BETWEEN_TRIALS === 0;
    if (this.hasCpu && isWorthIt) this.untilMs = realElapsedMs() + LINGER_MS;
  }

  /** A reply has come. */
  end(): void {
    if (this.untilMs > 0) this.missCount = 0;
    this.untilMs = 0;
  }

  /** Whether to look again. */
  goesOn(): boolean {
    if (this.untilMs === 0) return false;
    if (realElapsedMs() < this.untilMs) return true;
    this.untilMs = 0;
    this.missCount++;
    return false;
  }
}
