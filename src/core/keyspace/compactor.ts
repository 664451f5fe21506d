/**
 * Moves blocks out of sparse slabs, so that the memory of the process follows the data.
 *
 * A block does not know its owner. So the arena marks the slabs to empty and allocates from them no more, and a pass
 * walks all the data and lets each owner move those of its blocks that lie there. The walk is made in steps between
 * batches, when no one holds an address. Whatever it misses waits for the next pass.
 */
import type { Arena } from '../memory/arena.ts';
import type { Relocate } from '../memory/ref.ts';
import type { Keyspace } from './keyspace.ts';

const MIN_WASTE_BYTES = 8 * 1024 ** 2;
const MIN_WASTE_SHARE = 0.04;
/** The most that one step copies. */
const STEP_BYTES = 1024 ** 2;
/** The pause after a pass that has emptied no slab. */
const REST_MS = 10_000;
/** Planning looks at every slab, so after a plan that was not worth a pass, a larger arena waits longer. */
const REST_MS_PER_BYTE = 1 / (4 * 1024 ** 2);

export class Compactor {
  movedCount = 0;
  private readonly arena: Arena;
  private pass: Iterator<void> | undefined = undefined;
  private restsUntilMs = 0;
  private stepBytes = 0;
  private hasEmptiedSlab = false;

  constructor(private readonly keyspace: Keyspace) {
    this.arena = keyspace.context.store.arena;
  }

  /** The room in the slabs in use that holds nothing, as a share of what is held. */
  get wasteShare(): number {
    return this.arena.activeBytes / Math.max(this.arena.usedBytes, 1) - 1;
  }

  /** Begins a pass if one is worth its cost, and returns whether one is going on. */
  consider(): boolean {
    const { clock, reclaimer } = this.keyspace.context;
    const { usedBytes, residentBytes } = this.arena;
    const minBytes = Math.max(MIN_WASTE_BYTES, usedBytes * MIN_WASTE_SHARE);
    const mayGain = residentBytes - usedBytes >= minBytes;
    if (!this.pass && mayGain && reclaimer.pendingCount === 0 && clock.elapsedMs >= this.restsUntilMs) {
      this.begin(minBytes);
      if (!this.pass) this.restsUntilMs = clock.elapsedMs + residentBytes * REST_MS_PER_BYTE;
    }
    return this.pass !== undefined;
  }

  /** Begins a pass if it can gain so much, unless one is going on. */
  begin(minBytes: number): void {
    if (!this.pass && this.arena.beginEvacuation(minBytes)) this.pass = this.walk();
  }

  /** Returns whether there is more to do. */
  step(): boolean {
    this.stepBytes = 0;
    if (this.pass?.next().done === false) return true;
    this.pass = undefined;
    return this.consider();
  }

  private *walk(): Generator<void> {
    const { databases, context } = this.keyspace;
    const handleIds: number[] = [];
    this.hasEmptiedSlab = false;
    for (const db of databases) {
      if (db.size === 0) continue;
      yield* this.follow((cursor) => db.data.expiring.compact(cursor, this.relocate));
      yield* this.follow((cursor) => db.data.fieldExpiries.compact(cursor, this.relocate));
      yield* this.follow((cursor) => db.data.compactKeys(cursor, this.relocate, handleIds));
    }
    const { handles } = context.store;
    for (const id of handleIds) {
      // The key may be deleted at any step, and its id then given to another value.
      const value = handles.get(id);
      yield* this.follow((cursor) => (value && handles.get(id) === value ? value.compact(cursor, this.relocate) : 0));
    }
    this.arena.endEvacuation();
    if (!this.hasEmptiedSlab) this.restsUntilMs = context.clock.elapsedMs + REST_MS;
  }

  /** Follows a cursor to its end. A step that had more to move than it may is made again. */
  private *follow(compact: (cursor: number) => number): Generator<void> {
    for (let cursor = 0, isDone = false; !isDone; ) {
      const next = compact(cursor);
      if (this.stepBytes < STEP_BYTES) {
        cursor = next;
        isDone = next === 0;
      }
      yield;
    }
  }

  private readonly relocate: Relocate = (block) => {
    const { arena } = this;
    if (!arena.isEvacuating(block) || this.stepBytes >= STEP_BYTES) return block;
    const moved = arena.evacuate(block);
    if (moved === block) return block;
    this.stepBytes += arena.capacityOf(moved);
    this.movedCount++;
    this.hasEmptiedSlab ||= !arena.isEvacuating(block);
    return moved;
  };
}
