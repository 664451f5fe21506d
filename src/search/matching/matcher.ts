/**
 * A query runs as a tree of matchers, one document at a time, in the order of the ids.
 *
 * A matcher can be asked in two ways: for its next document, or whether it has a given one. An intersection takes its
 * candidates from the child that has the fewest, and only asks the others about those. So its cost follows its rarest
 * part and not the size of the index: a wide range is a look at one cell, and a common word a skip in its postings.
 */
import { END } from '../storage/column.ts';
import type { Scorer } from './scorers.ts';

export const NO_MATCHERS: readonly Matcher[] = [];

export abstract class Matcher {
  weight = 1;

  /** `kind` is its name to FT.PROFILE, and `estimate` about how many documents it has. */
  constructor(
    readonly kind: string,
    readonly estimate: number,
    readonly children: readonly Matcher[] = NO_MATCHERS,
  ) {}

  /** Whether the estimate is the very number. */
  get isCounted(): boolean {
    return false;
  }

  /** Those of its children that have the document that it is at. */
  get hits(): readonly Matcher[] {
    return NO_MATCHERS;
  }

  /** Goes to its first document from this id on, and gives that or END. Any order of calls is right; rising is quick. */
  abstract seek(target: number): number;

  /** Whether it has this document, which must exist. If so, it is then at it. */
  abstract matches(id: number): boolean;

  /** What it adds to the score of the document that it is at. */
  abstract score(scorer: Scorer): number;

  /** Where in that document its words are, in no order. */
  appendPositions(positions: number[]): void {
    for (const hit of this.hits) hit.appendPositions(positions);
  }
}

export class Nothing extends Matcher {
  constructor() {
    super('EMPTY', 0);
  }

  seek(): number {
    return END;
  }

  matches(): boolean {
    return false;
  }

  score(): number {
    return 0;
  }
}
