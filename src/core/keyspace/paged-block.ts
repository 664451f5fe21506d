import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref, Relocate } from '../memory/ref.ts';
import type { Capture } from '../structures/capture.ts';
import type { LargeValue } from '../structures/large-value.ts';
import type { KeyRecord } from './key-record.ts';

/** A block above this length is saved in pages, so that neither the snapshot nor a write during it copies it whole. */
export const LONG_BLOCK_BYTES = 1024 ** 2;
export const PAGE_BYTES = 64 * 1024;
const HEAP_BYTES = 96;

/** Is given a page, which is valid during the call, and its index. */
export type VisitPage = (page: Slice, index: number) => void;

interface Progress {
  readonly visit: VisitPage;
  readonly start: number;
  readonly length: number;
  /** 1 for each page that has been handed over. */
  readonly isDone: Uint8Array;
}

/** The one block of a long value, once a snapshot has taken it page by page. */
export class PagedBlock implements LargeValue {
  readonly heapBytes = HEAP_BYTES;
  private progress: Progress | undefined = undefined;

  private constructor(
    private readonly arena: Arena,
    public block: Ref,
  ) {}

  /** For a record whose value is not inline. */
  static of(record: KeyRecord): PagedBlock {
    if (!record.isLarge) record.holdHandle(new PagedBlock(record.store.arena, record.takeBlock()));
    return record.handle as PagedBlock;
  }

  get sizeBytes(): number {
    return this.arena.capacityOf(this.block);
  }

  /** Hands over `length` bytes from `start` on as they are now, not always in their order. See Capture. */
  capture(start: number, length: number, visit: VisitPage): Capture {
    this.progress = { visit, start, length, isDone: new Uint8Array(Math.ceil(length / PAGE_BYTES)) };
    let from = 0;
    const cancel = (): void => {
      this.progress = undefined;
    };
    const step = (): boolean => {
      this.preserve(from, from + PAGE_BYTES);
      from += PAGE_BYTES;
      if (from >= length) cancel();
      return from >= length;
    };
    return { step, cancel };
  }

  /** Hands a capture the pages that it is still owed of the bytes from `from` up to `to`, counted from its start. */
  preserve(from: number, to: number): void {
    if (this.progress === undefined) return;
    const { arena, block } = this;
    const { visit, start, length, isDone } = this.progress;
    for (let index = Math.floor(from / PAGE_BYTES); index * PAGE_BYTES < Math.min(to, length); index++) {
      if (isDone[index] === 1) continue;
      isDone[index] = 1;
      const at = index * PAGE_BYTES;
      const pageBytes = Math.min(PAGE_BYTES, length - at);
      visit(new Slice().set(arena.regionOf(block), arena.offsetOf(block) + start + at, pageBytes), index);
    }
  }

  clone(): PagedBlock {
    return new PagedBlock(this.arena, this.arena.duplicate(this.block));
  }

  release(): boolean {
    this.arena.free(this.block);
    return true;
  }

  compact(_cursor: number, relocate: Relocate): number {
    this.block = relocate(this.block);
    return 0;
  }
}
