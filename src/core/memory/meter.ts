import type { Arena } from './arena.ts';

/** Memory outside the arena, by the names that MEMORY STATS has for it. */
export type Holder =
  | 'clients.normal'
  | 'clients.slaves'
  | 'replication.backlog'
  | 'aof.buffer'
  | 'snapshot.buffer'
  | 'cluster.links'
  | 'lua.caches'
  | 'functions.caches';

/** Eviction writes to these buffers. Were they counted against the limit, it would feed itself until no key is left. */
const EXEMPT: readonly Holder[] = ['clients.slaves', 'aof.buffer', 'snapshot.buffer'];

/** `used_memory`: the arena, which is counted exactly, and what other parts hold, which is measured now and then. */
export class MemoryMeter {
  peakBytes = 0;
  /** When `peakBytes` was seen, in Unix milliseconds. */
  peakMs = 0;
  private heldBytes = 0;
  private exemptHeldBytes = 0;
  private readonly holdings: { holder: Holder; measure: () => number; isExempt: boolean; sizeBytes: number }[] = [];

  constructor(
    private readonly arena: Arena,
    private readonly garbage: { readonly pinnedBytes: number },
  ) {}

  /** Data that has been deleted, and that a snapshot has yet to save. */
  get pinnedBytes(): number {
    return this.garbage.pinnedBytes;
  }

  /** The part of `usedBytes` that does not count against `maxmemory`. */
  get exemptBytes(): number {
    return this.exemptHeldBytes + this.pinnedBytes;
  }

  get usedBytes(): number {
    return this.arena.usedBytes + this.heldBytes;
  }

  /** What `maxmemory` is compared with. */
  get countedBytes(): number {
    return this.usedBytes - this.exemptBytes;
  }

  /** Counts what `measure` gives from now on. It is called up to a thousand times a second. */
  track(holder: Holder, measure: () => number): void {
    this.holdings.push({ holder, measure, isExempt: EXEMPT.includes(holder), sizeBytes: 0 });
  }

  bytesOf(holder: Holder): number {
    return this.holdings.reduce((total, holding) => total + (holding.holder === holder ? holding.sizeBytes : 0), 0);
  }

  measure(nowMs: number): void {
    this.heldBytes = this.exemptHeldBytes = 0;
    for (const holding of this.holdings) {
      holding.sizeBytes = holding.measure();
      this.heldBytes += holding.sizeBytes;
      if (holding.isExempt) this.exemptHeldBytes += holding.sizeBytes;
    }
    if (this.usedBytes <= this.peakBytes) return;
    this.peakBytes = this.usedBytes;
    this.peakMs = nowMs;
  }
}
