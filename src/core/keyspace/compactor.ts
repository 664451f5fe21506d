/**
 * Moves blocks out of sparse slabs and from between holes, so that the memory of the process follows the data.
 *
 * A block does not know its owner. So the arena marks the places to empty and allocates there no more, and a pass
 * walks all the data and lets each owner move those of its blocks that lie there. The walk is made in steps between
 * commands, when no one holds an address. Whatever it misses waits for the next pass.
 *
 * Records come first, since a table has their addresses. Where they are all there is to move, the pass then ends
 * without having read the others.
 */
import type { Arena } from '../memory/arena.ts';
import type { Relocate } from '../memory/ref.ts';
import type { CompactionProgress } from './dataset.ts';
import type { Keyspace } from './keyspace.ts';

const MIN_WASTE_BYTES = 8 * 1024 ** 2;
const MIN_WASTE_SHARE = 0.04;
/** From here on, the writes that make the waste pay for the steps. */
const URGENT_WASTE_SHARE = 0.06;
/** A pass takes about a step for each 1000 keys, so at this rate it ends before a twentieth of them has been evicted. */
const EVICTED_BYTES_PER_STEP = 2048;
const FAST_SHRINKING_SHARE = 0.005;
/** In one tick. */
const BRISK_BYTES = 256 * 1024;
/** Times the least gain that is worth a pass. */
const PRESSING_GAINS = 4;
const MAX_STEPS_OWED = 48;
const MAX_COPIED_PER_EVICTED = 8;
/** A step ends with the block that brings what it has copied to this. */
const STEP_BYTES = 1024 ** 2;
/** A parked value is walked whole, and may have thousands of blocks. A step ends with the key that brings them to this. */
const STEP_BLOCKS = 16 * 1024;
/** The pause after a plan that was not worth a pass, or a pass that has emptied no slab and moved no run. */
const REST_MS = 10_000;
/** The pause while there is too little waste even to plan. */
const SHORT_REST_MS = 1000;

export class Compactor implements CompactionProgress {
  /** The blocks that passes have moved and have left, and their visits to keys that moved something and nothing. */
  movedCount = 0;
  keptCount = 0;
  movedKeyCount = 0;
  keptKeyCount = 0;
  /** As of the latest `review`: whether the arena is taking new memory that a pass could spare it. */
  isPressing = false;
  private movedBeforeKey = 0;
  private readonly arena: Arena;
  private pass: Iterator<void> | undefined = undefined;
  private restsUntilMs = 0;
  private restsUntilWasteBytes = 0;
  private restsUntilTurnoverBytes = 0;
  private stepBytes = 0;
  private stepBlockCount = 0;
  private stepsOwed = 0;
  private plannedCount = 0;
  private reviewedBytes = 0;
  private reviewedActiveBytes = 0;

  constructor(private readonly keyspace: Keyspace) {
    this.arena = keyspace.context.store.arena;
  }

  /** The memory that the arena has taken and that holds nothing. */
  private get wasteBytes(): number {
    return this.arena.residentBytes - this.arena.usedBytes;
  }

  private get minGainBytes(): number {
    return Math.max(MIN_WASTE_BYTES, this.arena.usedBytes * MIN_WASTE_SHARE);
  }

  /**
   * Like `consider`, for each tick of the cron. While the data shrinks fast, slabs may yet empty by themselves. While
   * commands move many blocks to other sizes, a pass would move some that are about to go anyway.
   */
  review(): boolean {
    const { usedBytes, activeBytes } = this.arena;
    const growthBytes = usedBytes - this.reviewedBytes;
    const takenBytes = activeBytes - this.reviewedActiveBytes;
    const isShrinking = usedBytes < this.reviewedBytes * (1 - FAST_SHRINKING_SHARE);
    const isChurning = takenBytes - growthBytes > Math.max(BRISK_BYTES, 2 * growthBytes);
    const isWasteful = this.wasteBytes >= this.minGainBytes * PRESSING_GAINS;
    this.isPressing = isChurning ? isWasteful && takenBytes > BRISK_BYTES : growthBytes > BRISK_BYTES;
    this.reviewedBytes = usedBytes;
    this.reviewedActiveBytes = activeBytes;
    return isShrinking || (isChurning && !isWasteful) ? this.pass !== undefined : this.consider();
  }

  /** Begins a pass if one is worth its cost, and returns whether one is going on. */
  consider(): boolean {
    const { clock, reclaimer } = this.keyspace.context;
    if (this.pass !== undefined) return true;
    const isResting =
      clock.elapsedMs < this.restsUntilMs &&
      this.wasteBytes < this.restsUntilWasteBytes &&
      this.arena.segments.turnoverBytes < this.restsUntilTurnoverBytes;
    if (isResting || reclaimer.pendingCount > 0) return false;
    const isWorthPlanning = this.wasteBytes >= this.minGainBytes;
    if (isWorthPlanning) this.begin(this.minGainBytes);
    if (this.pass === undefined) this.rest(isWorthPlanning ? REST_MS : SHORT_REST_MS);
    return this.pass !== undefined;
  }

  /** Begins a pass if it can gain so much, unless one is going on. */
  begin(minBytes: number): void {
    if (this.pass !== undefined || !this.arena.beginEvacuation(minBytes)) return;
    this.plannedCount = this.arena.evacuatingCount;
    this.pass = this.walk();
  }

  /** Returns whether there is more to do. */
  step(): boolean {
    this.stepBytes = this.stepBlockCount = 0;
    const { arena, pass } = this;
    if (pass === undefined) return false;
    if (arena.evacuatingCount > 0 && !pass.next().done) return true;
    if (arena.evacuatingCount === this.plannedCount) this.rest(REST_MS);
    arena.endEvacuation();
    this.pass = undefined;
    return this.consider();
  }

  /** When value sizes shift, eviction can make holes faster than a share of the time would close them. */
  keepUpWith(evictedBytes: number): void {
    if (this.wasteBytes < this.arena.usedBytes * URGENT_WASTE_SHARE || !this.consider()) return;
    this.stepsOwed = Math.min(this.stepsOwed + evictedBytes / EVICTED_BYTES_PER_STEP, MAX_STEPS_OWED);
    // A step that has copied much is stall enough for one command, unless the command was large itself.
    const maxBytes = Math.max(STEP_BYTES, evictedBytes * MAX_COPIED_PER_EVICTED);
    for (let copiedBytes = 0; this.stepsOwed >= 1 && copiedBytes < maxBytes; copiedBytes += this.stepBytes) {
      this.stepsOwed = this.step() ? this.stepsOwed - 1 : 0;
    }
  }

  countKey(): void {
    if (this.movedCount > this.movedBeforeKey) this.movedKeyCount++;
    else this.keptKeyCount++;
    this.movedBeforeKey = this.movedCount;
  }

  readonly isSpent = (): boolean => this.stepBytes >= STEP_BYTES || this.stepBlockCount >= STEP_BLOCKS;

  /** A rest ends early if the waste grows, or new data may have broken up the free memory. */
  private rest(durationMs: number): void {
    this.restsUntilMs = this.keyspace.context.clock.elapsedMs + durationMs;
    this.restsUntilWasteBytes = this.wasteBytes + MIN_WASTE_BYTES / 2;
    this.restsUntilTurnoverBytes = this.arena.segments.turnoverBytes + this.minGainBytes / 4;
  }

  private *walk(): Generator<void> {
    const { databases, context } = this.keyspace;
    const handleIds: number[] = [];
    for (const db of databases) {
      if (db.size === 0) continue;
      yield* this.follow((cursor) => db.data.expiring.compact(cursor, this.relocate));
      for (const kind of context.indexKinds) {
        yield* this.follow((cursor) => db.data.index(kind).compact(cursor, this.relocate));
      }
      yield* this.follow((cursor) => db.data.compactRecords(cursor, this.relocate, this));
    }
    for (const db of databases) {
      if (db.size === 0) continue;
      yield* this.follow((cursor) => db.data.compactKeys(cursor, this.relocate, handleIds, this));
    }
    for (const list of context.sideTables) {
      for (const table of list()) yield* this.follow((cursor) => table.compact(cursor, this.relocate));
    }
    const { handles } = context.store;
    for (const id of handleIds) {
      // The key may be deleted at any step, and its id then given to another value.
      const value = handles.get(id);
      yield* this.follow((cursor) => (value && handles.get(id) === value ? value.compact(cursor, this.relocate) : 0));
    }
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
    this.stepBlockCount++;
    const moved = arena.isEvacuating(block) && this.stepBytes < STEP_BYTES ? arena.evacuate(block) : block;
    if (moved === block) {
      this.keptCount++;
      return block;
    }
    this.stepBytes += arena.capacityOf(moved);
    this.movedCount++;
    return moved;
  };
}
