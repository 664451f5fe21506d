/** Tells the operator how memory stands to its limits: in an error, in the log, and in MEMORY DOCTOR. */

import { CommandError, OUT_OF_MEMORY } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import { humanBytes } from '../core/execution/info-numbers.ts';
import type { MemoryRoom } from './memory-room.ts';

/** Why a write is refused. */
export type Shortage = 'maxmemory' | 'ceiling' | 'process' | 'heap';

const NEAR_SHARE = 0.9;
/** A finding is logged again only once it has been absent for this long. */
const QUIET_MS = 60_000;

/** How the limit is being kept. */
export interface Regime {
  /** The `maxmemory` that this server follows, or 0. */
  readonly maxBytes: number;
  /** Whether eviction is keeping the data under the limit. */
  readonly isEvicting: boolean;
}

export class MemoryAlarms {
  /** When each kind of finding was last made. */
  private readonly seenMs = new Map<string, number>();

  constructor(
    private readonly core: Pick<Core, 'clock' | 'config' | 'identity' | 'keyspace' | 'log'>,
    private readonly room: MemoryRoom,
  ) {}

  /** Each begins as Redis's does, since clients look for that. */
  errorFor(shortage: Shortage): CommandError {
    const { room } = this;
    if (shortage === 'maxmemory') return OUT_OF_MEMORY;
    const limit = {
      ceiling: `'memory_ceiling' (${humanBytes(room.ceilingBytes)}, from ${room.cause})`,
      process: `'memory_ceiling' (with its buffers, the server has nearly all of ${room.cause})`,
      heap: `Node's heap limit (${humanBytes(room.heapLimitBytes)}, from --max-old-space-size)`,
    }[shortage];
    return new CommandError(`OOM command not allowed when used memory > ${limit}.`);
  }

  /** What is amiss now, by its kind. */
  find({ maxBytes, isEvicting }: Regime): Map<string, string> {
    const { room } = this;
    const { config, identity, keyspace } = this.core;
    const { countedBytes, pinnedBytes } = keyspace.context.memory;
    const usedBytes = countedBytes + pinnedBytes;
    const findings = new Map<string, string>();
    const ceiling = `the memory ceiling of ${humanBytes(room.ceilingBytes)}, which comes from ${room.cause}`;
    const refused =
      identity.role === 'master'
        ? 'writes are refused'
        : 'the system may kill this replica, which cannot refuse writes';
    const remedy = 'Give the server more memory, or delete data.';
    const isCapped = maxBytes > room.ceilingBytes;
    if (isCapped) {
      const rule = `That is the limit instead, with the policy ${config.get('maxmemory-policy')}.`;
      findings.set(`capped ${maxBytes}`, `The maxmemory of ${humanBytes(maxBytes)} is above ${ceiling}. ${rule}`);
    }
    const used = `Used memory is ${humanBytes(usedBytes)}`;
    if (!isEvicting && usedBytes > room.ceilingBytes) {
      findings.set('over', `${used}, over ${ceiling}. So ${refused}. ${remedy}`);
    } else if (!isEvicting && (maxBytes === 0 || isCapped) && usedBytes > room.ceilingBytes * NEAR_SHARE) {
      findings.set('near', `${used}, near ${ceiling}. Past it, ${refused}. ${remedy}`);
    }
    if (room.isProcessFull) {
      findings.set(
        'process',
        `${used}, but with its buffers the server has nearly all of ${room.cause}. While that lasts, ${refused}.`,
      );
    }
    if (room.isHeapFull) {
      const outcome = isEvicting ? 'keys are evicted' : "clients' writes are refused";
      findings.set(
        'heap',
        `Node's heap is near its limit of ${humanBytes(room.heapLimitBytes)}, so ${outcome}. Raise --max-old-space-size, or remove it from NODE_OPTIONS.`,
      );
    }
    return findings;
  }

  /** Logs what is new. */
  review(regime: Regime): void {
    const { clock, log } = this.core;
    for (const [kind, seenMs] of this.seenMs) if (clock.elapsedMs - seenMs > QUIET_MS) this.seenMs.delete(kind);
    for (const [kind, text] of this.find(regime)) {
      if (!this.seenMs.has(kind)) log.warning(text);
      this.seenMs.set(kind, clock.elapsedMs);
    }
  }
}
