import { Slice } from '../../bytes/slice.ts';
import type { Lexicon } from '../../types/suggestions/lexicon.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Deadline } from '../query/deadline.ts';
import { EditDistance } from '../text/edit-distance.ts';

const WORD_WORK = 16;

export interface Correction {
  readonly word: string;
  /** The share of the documents that have the word. */
  readonly score: number;
}

/** Finds the words of an index, and of the included dictionaries, that a misspelt term may stand for. */
export class Speller {
  maxDistance = 1;
  readonly included = new Set<Lexicon>();
  readonly excluded = new Set<Lexicon>();

  constructor(private readonly index: SearchIndex) {}

  /** The best first. Undefined for a term that is in the index or an excluded dictionary, and so is spelt right. */
  correct(term: string, deadline: Deadline): Correction[] | undefined {
    const { text, size } = this.index;
    const bytes = Slice.of(term);
    if (text.countOf(bytes) > 0 || this.isExcluded(bytes)) return undefined;
    const pattern = new EditDistance(bytes, this.maxDistance);
    const counts = new Map<string, number>();
    const consider = (word: Slice, lowered = word) => {
      if (!this.isExcluded(lowered)) counts.set(word.toString(), text.countOf(lowered));
    };
    text.forEachTerm((word) => {
      deadline.spend(WORD_WORK);
      if (pattern.to(word) <= pattern.maxDistance) consider(word);
      return pattern.hopelessBytes <= word.length ? pattern.hopelessBytes : undefined;
    });
    for (const words of this.included) {
      words.forEachNear(pattern, 'whole', ({ text, lowered }) => consider(text, lowered));
      deadline.check();
    }
    return [...counts]
      .sort(([a, countOfA], [b, countOfB]) => countOfB - countOfA || (a < b ? -1 : 1))
      .map(([word, count]) => ({ word, score: count && count / size }));
  }

  private isExcluded(lowered: Slice): boolean {
    return [...this.excluded].some((words) => words.hasInAnyCase(lowered));
  }
}
