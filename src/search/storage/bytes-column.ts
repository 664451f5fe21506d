import { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import { createEntry, keyOf } from '../../core/structures/entry.ts';
import { Column, END } from './column.ts';
import type { Space, Steps, Structure } from './space.ts';

const BLOCKS_IN_A_STEP = 256;

/** A run of bytes for each id, each in a block of its own. */
export class BytesColumn implements Structure {
  private readonly blocks: Column;
  private readonly shown = new Slice();

  constructor(private readonly space: Space) {
    // It comes before its column, which it needs in order to free the blocks.
    space.enrol(this);
    this.blocks = Column.ofWords(space);
  }

  /** Valid until the next call. */
  get(id: number): Slice | undefined {
    const block = this.blocks.get(id) as Ref;
    return block === NULL ? undefined : keyOf(this.space.arena, block, this.shown);
  }

  set(id: number, bytes: Slice | undefined): void {
    const { space, blocks } = this;
    const former = blocks.get(id) as Ref;
    if (former === NULL && bytes === undefined) return;
    blocks.set(id, bytes === undefined ? NULL : space.count(createEntry(space.arena, bytes, 0)));
    if (former !== NULL) space.free(former);
  }

  nextFilled(from: number): number {
    return this.blocks.nextFilled(from);
  }

  *compact(relocate: Relocate): Steps {
    const { blocks } = this;
    for (let id = blocks.nextFilled(0), count = 1; id !== END; id = blocks.nextFilled(id + 1), count++) {
      blocks.set(id, relocate(blocks.get(id) as Ref));
      if (count % BLOCKS_IN_A_STEP === 0) yield;
    }
  }
}
