import { objectBytes } from '../bytes/process-memory.ts';
import type { Setting } from '../config/config.ts';
import { CommandError } from '../core/command/errors.ts';
import type { Clock } from '../core/common/clock.ts';
import { collectGarbage } from './garbage.ts';
import { AUDIT_INTERVAL_MS, GARBAGE_SHARE } from './lua/meter.ts';

/** For what V8 adds to the heap as the server warms up. */
const RUNTIME_BYTES = 32 * 1024 ** 2;

const TOO_MUCH_KEPT = new CommandError(
  "OOM Functions keep more than 'lua-memory-limit' between calls. FUNCTION DELETE or FUNCTION FLUSH frees it.",
);

/**
 * Bounds what libraries keep in their locals from one call to the next. V8 cannot say what a closure holds, so they
 * are blamed for all growth of the heap that nothing else could account for.
 */
export class KeptMemory {
  private readonly startBytes = objectBytes();
  private auditedMs = Number.NEGATIVE_INFINITY;
  private isFull = false;

  /** `otherBytes` gives the most that the rest of the server can have on the heap. */
  constructor(
    private readonly clock: Clock,
    private readonly limitBytes: Setting<number>,
    private readonly otherBytes: () => number,
  ) {}

  /** Comes before running any code of a library. Throws CommandError. */
  check(): void {
    if (this.clock.elapsedMs - this.auditedMs >= AUDIT_INTERVAL_MS) this.audit();
    if (this.isFull) throw TOO_MUCH_KEPT;
  }

  /** A library may have gone, and left its memory to be collected. */
  reconsider(): void {
    this.isFull = false;
    this.auditedMs = Number.NEGATIVE_INFINITY;
  }

  private audit(): void {
    this.auditedMs = this.clock.elapsedMs;
    if (!this.isFull) {
      if (this.shareUsed() <= 1 + GARBAGE_SHARE) return;
      collectGarbage();
    }
    this.isFull = this.shareUsed() > 1;
  }

  private shareUsed(): number {
    return (objectBytes() - this.startBytes) / (this.limitBytes.value + RUNTIME_BYTES + this.otherBytes());
  }
}
