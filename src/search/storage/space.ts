import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { StructureContext } from '../../core/structures/hash-table.ts';

/** Work that pauses after each small part. */
export type Steps = Generator<void, void>;

/** A structure that keeps its content in the arena. */
export interface Structure {
  /** The memory of its tables and trees, which allocate for themselves. */
  readonly tableBytes?: number;
  /**
   * Offers each of its blocks to `relocate`, and reads none after offering it unless it has moved. The structure may
   * change between two steps.
   */
  compact(relocate: Relocate): Steps;
  /** Frees it. Without this, `compact` is run with an offer that frees each block. */
  release?(): Steps;
}

/** The memory of one part of an index. Its structures enrol here, so their owner needs no code to move or free them. */
export class Space extends ArenaAccount {
  private readonly structures: Structure[] = [];

  constructor(readonly context: StructureContext) {
    super(context.arena);
  }

  get totalBytes(): number {
    return this.structures.reduce((total, { tableBytes = 0 }) => total + tableBytes, this.sizeBytes);
  }

  enrol(structure: Structure): void {
    this.structures.push(structure);
  }

  readonly discard = (block: Ref): Ref => {
    this.free(block);
    return block;
  };

  *compact(relocate: Relocate): Steps {
    for (const structure of this.structures) yield* structure.compact(relocate);
  }

  *release(): Steps {
    for (const structure of this.structures) yield* structure.release?.() ?? structure.compact(this.discard);
  }
}

/** Follows one of the core's cursors, for which 0 is both the start and the end. */
export function* follow(step: (cursor: number) => number): Steps {
  for (let cursor = step(0); cursor !== 0; cursor = step(cursor)) yield;
}

export function* until(isDone: () => boolean): Steps {
  while (!isDone()) yield;
}
