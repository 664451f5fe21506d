import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { LargeValue } from '../../core/structures/large-value.ts';

export const PAGE_BYTES = 64 * 1024;
const HEAP_BYTES = 96;

/** Is given the index of a page, and the block up to that page's end, which is valid during the call. */
type VisitPage = (index: number, bytes: Slice) => void;

interface Progress {
  readonly visit: VisitPage;
  readonly length: number;
  /** 1 for each page that has been handed over. */
  readonly isDone: Uint8Array;
}

/** The block of a long sketch, once a snapshot has taken it page by page. */
export class PagedBlock implements LargeValue {
  readonly heapBytes = HEAP_BYTES;
  private progress: Progress | undefined = undefined;

  private constructor(
    private readonly arena: Arena,
    public block: Ref,
  ) {}

  static of(record: KeyRecord): PagedBlock {
    if (!record.isLarge) record.holdHandle(new PagedBlock(record.store.arena, record.takeBlock()));
    return record.handle as PagedBlock;
  }

  get sizeBytes(): number {
    return this.arena.capacityOf(this.block);
  }

  /** Hands over the first `length` bytes as they are now, not always in their order. See Capture. */
  capture(length: number, visit: VisitPage): Capture {
    this.progress = { visit, length, isDone: new Uint8Array(Math.ceil(length / PAGE_BYTES)) };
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

  /** Hands a capture the pages that it is still owed of the bytes from `from` up to `to`. */
  preserve(from: number, to: number): void {
    if (this.progress === undefined) return;
    const { arena, block } = this;
    const { visit, length, isDone } = this.progress;
    for (let index = Math.floor(from / PAGE_BYTES); index * PAGE_BYTES < Math.min(to, length); index++) {
      if (isDone[index] === 1) continue;
      isDone[index] = 1;
      const end = Math.min((index + 1) * PAGE_BYTES, length);
      visit(index, new Slice().set(arena.regionOf(block), arena.offsetOf(block), end));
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
