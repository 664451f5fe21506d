import type { Arena } from '../memory/arena.ts';
import { SLAB_BYTES } from '../memory/ref.ts';
import type { LargeValue } from '../structures/large-value.ts';

/** Those who watch the memory hear of the heap's growth in steps of a slab, as they do of the arena's. */
const STEP_BYTES = SLAB_BYTES;

/** Numbers the LargeValues that are not parked, so that a record can refer to one, and counts their objects. */
export class Handles {
  /** What they take on the JavaScript heap. */
  heapBytes = 0;
  private readonly values: (LargeValue | undefined)[] = [];
  private readonly countedBytes: number[] = [];
  private readonly freeIds: number[] = [];

  constructor(private readonly arena: Arena) {}

  get size(): number {
    return this.values.length - this.freeIds.length;
  }

  add(value: LargeValue): number {
    const id = this.freeIds.pop() ?? this.values.length;
    this.values[id] = value;
    this.countedBytes[id] = 0;
    this.recount(id);
    return id;
  }

  get(id: number): LargeValue {
    return this.values[id] as LargeValue;
  }

  /** For a value that may have changed. */
  recount(id: number): void {
    this.count(id, this.get(id).heapBytes);
  }

  remove(id: number): LargeValue {
    const value = this.get(id);
    this.count(id, 0);
    this.values[id] = undefined;
    this.freeIds.push(id);
    return value;
  }

  private count(id: number, heapBytes: number): void {
    const growthBytes = heapBytes - this.countedBytes[id];
    if (growthBytes === 0) return;
    this.countedBytes[id] = heapBytes;
    const step = Math.floor(this.heapBytes / STEP_BYTES);
    this.heapBytes += growthBytes;
    this.arena.charge(growthBytes);
    if (this.heapBytes >= (step + 1) * STEP_BYTES) this.arena.grew.emit();
  }
}
