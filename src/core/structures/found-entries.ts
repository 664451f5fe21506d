import { NULL, type Ref } from '../memory/ref.ts';

/** Many times the keys of one prefetch, so that few of those share a place. */
const PLACE_COUNT = 1024;
const PLACE_SHIFT = 21;

/** The entries that a table's prefetches have found, by rank, which spares the look-ups that follow a second search. */
export class FoundEntries {
  /** A rank and an entry for each place. */
  private readonly words = new Int32Array(2 * PLACE_COUNT);

  /** An entry of this rank that is in the table, or NULL if none is known. */
  get(rank: number): Ref {
    const at = (rank >> PLACE_SHIFT) << 1;
    return this.words[at] === rank ? (this.words[at + 1] as Ref) : NULL;
  }

  set(rank: number, entry: Ref): void {
    const at = (rank >> PLACE_SHIFT) << 1;
    this.words[at] = rank;
    this.words[at + 1] = entry;
  }
}
