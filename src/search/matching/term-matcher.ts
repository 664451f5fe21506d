import { appendPositionsAt, type FieldMask, frequencyAt, occursIn } from '../fields/occurrences.ts';
import { END } from '../storage/column.ts';
import type { PostingCursor } from '../storage/posting-cursor.ts';
import { Matcher } from './matcher.ts';
import type { Scorer } from './scorers.ts';

/** The documents that have one word, or one tag. */
export class TermMatcher extends Matcher {
  /** The inverse document frequency, as the query's scorer reckons it. */
  rarity = 0;

  /** Without a mask, the word counts in any field. */
  constructor(
    private readonly cursor: PostingCursor,
    readonly isText: boolean,
    private readonly mask?: FieldMask,
  ) {
    super(isText ? 'TEXT' : 'TAG', cursor.blocks.term.documentCount);
  }

  override get isCounted(): boolean {
    return this.mask === undefined;
  }

  get term(): string {
    return this.cursor.blocks.term.name.toString();
  }

  get frequency(): number {
    return this.isText ? frequencyAt(this.cursor) : 1;
  }

  seek(target: number): number {
    const { cursor, mask } = this;
    let id = cursor.seek(target);
    if (mask !== undefined) while (id !== END && !occursIn(mask, cursor)) id = cursor.skip();
    return id;
  }

  matches(id: number): boolean {
    const { cursor, mask } = this;
    return cursor.seek(id) === id && (mask === undefined || occursIn(mask, cursor));
  }

  score(scorer: Scorer): number {
    return this.weight * scorer.ofTerm(this.frequency, this.rarity);
  }

  override appendPositions(positions: number[]): void {
    if (this.isText) appendPositionsAt(this.cursor, positions);
  }
}
