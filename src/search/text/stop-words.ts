import { Slice } from '../../bytes/slice.ts';
import { toLowerCase } from './case-folding.ts';

const BUCKET_COUNT = 1024;

function bucketOf(term: Slice): number {
  return (term.length * 961 + term.at(0) * 31 + term.at(term.length - 1)) & (BUCKET_COUNT - 1);
}

/** Words that are too common to index. Asking about a term makes no string. */
export class StopWords {
  /** In lower case, each once. */
  readonly words: readonly string[];
  private readonly buckets: (Slice[] | undefined)[] = Array.from({ length: BUCKET_COUNT });

  constructor(words: readonly string[]) {
    this.words = [...new Set(words.map(toLowerCase))];
    for (const word of this.words.map(Slice.of)) {
      const index = bucketOf(word);
      this.buckets[index] ??= [];
      this.buckets[index].push(word);
    }
  }

  /** `term` is in lower case. */
  has(term: Slice): boolean {
    const bucket = this.buckets[bucketOf(term)];
    if (bucket === undefined) return false;
    for (let index = 0; index < bucket.length; index++) if (bucket[index].equals(term)) return true;
    return false;
  }
}

export const DEFAULT_STOP_WORDS = new StopWords(
  `a is the an and are as at be but by for if in into it no not of on or such that their then there these they this to
   was will with`.split(/\s+/),
);
