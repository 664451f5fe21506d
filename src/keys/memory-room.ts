/**
 * How much room the data has, from what the process really takes.
 *
 *     0 ───── data ───── ceiling ── holes, buffers, the runtime, the writer ── margin ── the container's limit
 *
 * The ceiling is for `used_memory`, and eviction keeps under it. It starts from what the runtime usually takes, and
 * comes down while the runtime takes more, as with many threads or a slow replica. Eviction is not sure to help at once,
 * so there is a last line: while the whole process is inside the margin, writes are refused.
 */

import { heapUse } from '../bytes/process-memory.ts';
import { humanBytes } from '../core/execution/info-numbers.ts';
import type { KeyspaceContext } from '../core/keyspace/context.ts';
import { ARENA_CEILING_BYTES, ceilingFor } from '../core/memory/ceiling.ts';
import { heapLimitBytes } from '../system/heap-limit.ts';
import { MemoryBound } from '../system/memory-bound.ts';
import { readAddressSpace, readPrivateBytes, THREAD_ADDRESS_BYTES } from '../system/proc.ts';

const MEGABYTE = 1024 ** 2;
/** What has shown in so many samples in a row is no passing peak. */
const LASTING_SAMPLES = 30;
/** For the kernel's own memory, the code that is running, and what cannot be refused, such as compiling. */
const MARGIN_BYTES = 17 * MEGABYTE;
const MARGIN_SHARE = 0.005;
const TIGHT_SHARE = 0.15;
/** The arena takes fresh memory in steps of up to this. */
const GROWTH_BYTES = 4 * MEGABYTE;
/** Between a lowered ceiling and the margin, so that eviction begins before writes are refused. */
const HEADROOM_BYTES = 2 * MEGABYTE;
const HEADROOM_SHARE = 0.01;
/** Eviction makes holes in the slabs, so they may lower the ceiling only this far. Compaction does the rest. */
const HOLES_SHARE = 0.08;
/** The arena gives memory back only by whole segments, so to get out of the margin, the data must shrink by much more. */
const RETREAT_FACTOR = 10;
/** Memory that eviction frees may be slow to go back to the OS, and must not bring the ceiling down and down. */
const LOWEST_CEILING_SHARE = 0.5;
/** Addresses that must stay free: for MIGRATE's thread, and for the heaps, since V8 aborts if one cannot grow. */
const SPARE_ADDRESS_BYTES = THREAD_ADDRESS_BYTES + 192 * MEGABYTE;
/** Of the heap's limit: what the objects of values may take, and everything together. */
const VALUES_HEAP_SHARE = 0.5;
const FULL_HEAP_SHARE = 0.8;

/** The least of a figure's recent samples. */
class Lasting {
  private readonly samples: number[] = [];

  /** Returns the least. */
  add(sample: number): number {
    if (this.samples.push(sample) > LASTING_SAMPLES) this.samples.shift();
    return Math.min(...this.samples);
  }
}

export class MemoryRoom {
  readonly bound = new MemoryBound();
  readonly heapLimitBytes = heapLimitBytes();
  ceilingBytes = ceilingFor(this.bound.bytes);
  /** Whether the heap has been near its limit for some time, whatever is on it. */
  isHeapCrowded = false;
  /** The process of the snapshot writer shares the bound. */
  writerPid = (): number | undefined => undefined;
  /** All that the server took at the latest sample, apart from the arena. */
  private outsideBytes = 0;
  /** Where the margin begins. */
  private lineBytes = this.bound.bytes;
  private addressLimitBytes: number | undefined = undefined;
  private readonly hasAddressLimit = readAddressSpace() !== undefined;
  private readonly addresses = new Lasting();
  private readonly heap = new Lasting();

  constructor(private readonly context: Pick<KeyspaceContext, 'memory' | 'store'>) {}

  /** What sets the ceiling, for a message. */
  get cause(): string {
    if (this.addressLimitBytes) return `the address space's limit of ${humanBytes(this.addressLimitBytes)}`;
    if (this.ceilingBytes === ARENA_CEILING_BYTES) return 'the most that one server can address';
    return `the ${humanBytes(this.bound.bytes)} that the ${this.bound.isContainer ? 'container' : 'machine'} allows`;
  }

  /** Whether the process is in the margin. Free memory that the arena can reuse may reach a little way into it. */
  get isProcessFull(): boolean {
    return -this.spareBytes > Math.min(this.context.store.arena.segments.idleBytes, HEADROOM_BYTES);
  }

  get isTight(): boolean {
    return this.spareBytes < this.lineBytes * TIGHT_SHARE;
  }

  /** Whether the objects of values take too much of the heap. Eviction helps with that. */
  get areValuesOverHeap(): boolean {
    return this.context.store.handles.heapBytes > this.heapLimitBytes * VALUES_HEAP_SHARE;
  }

  get isHeapFull(): boolean {
    return this.isHeapCrowded || this.areValuesOverHeap;
  }

  /** Comes about ten times a second, and more often while memory is tight. */
  sample(): void {
    const { memory, store } = this.context;
    const { arena } = store;
    const { bytes } = this.bound;
    const ownBytes = readPrivateBytes(process.pid);
    const writerPid = this.writerPid();
    if (ownBytes !== undefined) {
      this.outsideBytes = ownBytes + ((writerPid && readPrivateBytes(writerPid)) ?? 0) - arena.residentBytes;
    }
    this.lineBytes = bytes - MARGIN_BYTES - bytes * MARGIN_SHARE;
    arena.segments.mayGrowToMove = this.spareBytes > GROWTH_BYTES;
    this.isHeapCrowded = this.heap.add(heapUse().usedBytes) > this.heapLimitBytes * FULL_HEAP_SHARE;

    const usualBytes = ceilingFor(bytes);
    // Clients' buffers and the like are outside the arena, but count towards the ceiling already.
    const runtimeBytes = this.outsideBytes - (memory.countedBytes + memory.pinnedBytes - arena.usedBytes);
    const holeBytes = Math.min(arena.activeBytes - arena.usedBytes, usualBytes * HOLES_SHARE);
    const retreatBytes = Math.max(-this.spareBytes, 0) * RETREAT_FACTOR;
    const leftBytes =
      this.lineBytes - runtimeBytes - holeBytes - retreatBytes - HEADROOM_BYTES - bytes * HEADROOM_SHARE;
    this.ceilingBytes = Math.min(usualBytes, inWholeMegabytes(Math.max(leftBytes, usualBytes * LOWEST_CEILING_SHARE)));
    if (this.hasAddressLimit) this.fitAddressSpace();
  }

  /** How far the process is from the margin. */
  private get spareBytes(): number {
    return this.lineBytes - this.outsideBytes - this.context.store.arena.residentBytes;
  }

  private fitAddressSpace(): void {
    const space = readAddressSpace();
    if (!space) return;
    const otherBytes = this.addresses.add(space.takenBytes - this.context.store.arena.residentBytes);
    const roomBytes = inWholeMegabytes((space.limitBytes - otherBytes - SPARE_ADDRESS_BYTES) * (1 - HOLES_SHARE));
    this.addressLimitBytes = roomBytes < this.ceilingBytes ? space.limitBytes : undefined;
    this.ceilingBytes = Math.min(this.ceilingBytes, Math.max(roomBytes, MEGABYTE));
  }
}

function inWholeMegabytes(sizeBytes: number): number {
  return Math.floor(sizeBytes / MEGABYTE) * MEGABYTE;
}
