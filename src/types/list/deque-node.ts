import { copyBytes } from '../../bytes/region.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { Listpack } from '../../core/structures/listpack.ts';
import { HEADER_BYTES } from '../../core/structures/listpack-format.ts';

export const NOT_OWED = -1;

/** A block is swapped for a smaller one once more than this share of it is spare, which is about one size class. */
const TIGHT_SPARE_SHARE = 1 / 16;

/** What a node needs of its deque, and keeps up to date there. */
export interface NodeOwner {
  count: number;
  blockBytes: number;
  /** Must be cleared by any change to the counts of the nodes. */
  bookmark: DequeNode | undefined;
  /** How large a block to give a node that has outgrown its own at one end, and now takes `sizeBytes`. */
  roomyBytes(sizeBytes: number): number;
  /** Hands the node to a capture that is still owed it. */
  preserve(node: DequeNode): void;
}

/**
 * A listpack that floats in its block, with room before it as well as after it.
 *
 *     room │ header │ elements │ end mark │ room
 *
 * A change at the front moves only the header, so both ends take constant time, and the node is a valid listpack
 * throughout. Removing elements never moves it; its deque calls `tighten` when the room is no longer worth keeping.
 */
export class DequeNode extends Listpack {
  before: DequeNode | undefined = undefined;
  after: DequeNode | undefined = undefined;
  /** Its place in the capture that has yet to see it, or NOT_OWED. */
  captureIndex = NOT_OWED;
  capacityBytes = 0;
  /** Kept here too, so that skipping the node does not read its block. */
  private elementCount = 0;
  private blockStart = 0;

  constructor(
    arena: Arena,
    private readonly owner: NodeOwner,
  ) {
    super(arena);
  }

  /** Takes over a block that holds a listpack, and forgets any other. Given its count, it does not read the block. */
  hold(block: Ref, frontRoom = 0, count?: number): this {
    const { owner } = this;
    this.captureIndex = NOT_OWED;
    this.capacityBytes = 0;
    this.occupy(block, frontRoom);
    this.elementCount = count ?? super.count;
    owner.count += this.elementCount;
    owner.bookmark = undefined;
    return this;
  }

  override get count(): number {
    return this.elementCount;
  }

  get frontRoom(): number {
    return this.base - this.blockStart;
  }

  get spareBytes(): number {
    return this.capacityBytes - this.sizeBytes;
  }

  /** Gives up the room around the listpack, if a smaller block would do. */
  tighten(): void {
    if (this.spareBytes > this.capacityBytes * TIGHT_SPARE_SHARE) this.move(this.sizeBytes, false);
  }

  /** Ends the node, and returns a block that starts with its listpack. */
  surrender(): Ref {
    this.move(this.sizeBytes, false);
    this.leave();
    return this.block;
  }

  free(): void {
    this.leave();
    this.arena.free(this.block);
  }

  compact(relocate: Relocate): void {
    this.occupy(relocate(this.block), this.frontRoom);
  }

  protected override splice(position: number, oldBytes: number, newBytes: number, countChange: number): void {
    const { owner, sizeBytes, statedCount, frontRoom } = this;
    if (this.captureIndex !== NOT_OWED) owner.preserve(this);
    const growth = newBytes - oldBytes;
    const isAtFront = position === HEADER_BYTES;
    if (growth > (isAtFront ? frontRoom : this.capacityBytes - frontRoom - sizeBytes)) {
      const isPush = oldBytes === 0 && (isAtFront || position === sizeBytes - 1);
      this.move(isPush ? owner.roomyBytes(sizeBytes + growth) : sizeBytes + growth, isAtFront);
    }
    if (isAtFront) this.base -= growth;
    else this.moveTail(position + oldBytes, position + newBytes);
    this.writeHeader(sizeBytes + growth, statedCount, countChange);
    if (owner.bookmark !== undefined) owner.bookmark = undefined;
    this.elementCount += countChange;
    owner.count += countChange;
  }

  /** Moves to a new block, with all the room on one side. */
  private move(capacityBytes: number, hasRoomInFront: boolean): void {
    const { arena, block, region, base, sizeBytes } = this;
    const moved = arena.allocate(capacityBytes);
    this.occupy(moved, hasRoomInFront ? arena.capacityOf(moved) - sizeBytes : 0);
    copyBytes(region, base, this.region, this.base, sizeBytes);
    arena.free(block);
  }

  private occupy(block: Ref, frontRoom: number): void {
    const capacityBytes = this.arena.capacityOf(block);
    this.owner.blockBytes += capacityBytes - this.capacityBytes;
    this.capacityBytes = capacityBytes;
    this.open(block);
    this.blockStart = this.base;
    this.base += frontRoom;
  }

  private leave(): void {
    const { owner } = this;
    if (this.captureIndex !== NOT_OWED) owner.preserve(this);
    owner.count -= this.count;
    owner.bookmark = undefined;
    owner.blockBytes -= this.capacityBytes;
  }
}
