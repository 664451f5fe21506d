/** The scoring functions, by Redis's names. The matchers add up what a scorer gives for each term. */
import type { Slice } from '../../bytes/slice.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { QueryOptions } from '../query/options.ts';
import type { Matcher } from './matcher.ts';
import { spreadOf } from './proximity.ts';

/** BM25's k1, which says how soon repeating a word stops helping. Redis has it as a float. */
const SATURATION = Math.fround(1.2);
/** Its b, which says how much a document's length counts against it. */
const LENGTH_SHARE = 0.75;

export abstract class Scorer {
  constructor(
    protected readonly index: SearchIndex,
    protected readonly options: QueryOptions,
  ) {}

  /** Of a term that so many documents have. */
  rarityOf(documentCount: number): number {
    return Math.floor(Math.log2(1 + (this.index.size + 1) / Math.max(documentCount, 1)));
  }

  ofTerm(frequency: number, rarity: number): number {
    return frequency * rarity;
  }

  /** Of a range or the like. */
  ofFilter(): number {
    return this.ofTerm(1, 1);
  }

  /** Takes one more alternative into the score of a union. */
  unite(total: number, score: number): number {
    return total + score;
  }

  /** The root is at that document. */
  abstract ofDocument(id: number, root: Matcher): number;

  protected get meanLength(): number {
    return this.index.text.totalLength / Math.max(this.index.size, 1);
  }
}

class TfIdf extends Scorer {
  ofDocument(id: number, root: Matcher): number {
    const norm = this.normOf(id);
    return norm === 0 ? 0 : (this.index.contents.scoreOf(id) * root.score(this)) / norm / spreadOf(root);
  }

  protected normOf(id: number): number {
    return this.index.text.peakFrequencies.get(id);
  }
}

class TfIdfByLength extends TfIdf {
  protected override normOf(id: number): number {
    return this.index.text.lengths.get(id);
  }
}

/** What Redis called BM25 before it had the standard one. It takes no account of the document's own length. */
class EarlyBm25 extends Scorer {
  override ofTerm(frequency: number, rarity: number): number {
    return (rarity * frequency) / (frequency + SATURATION * (0.5 + 0.5 * this.meanLength));
  }

  ofDocument(id: number, root: Matcher): number {
    return (this.index.contents.scoreOf(id) * root.score(this)) / spreadOf(root);
  }
}

class Bm25 extends Scorer {
  private readonly dampingPerWord = this.meanLength === 0 ? 0 : (SATURATION * LENGTH_SHARE) / this.meanLength;
  /** Of the document that is being scored. */
  private damping = Number.NaN;

  override rarityOf(documentCount: number): number {
    return Math.log(1 + (this.index.size - documentCount + 0.5) / (documentCount + 0.5));
  }

  override ofTerm(frequency: number, rarity: number): number {
    return (rarity * frequency * (SATURATION + 1)) / (frequency + this.damping);
  }

  override ofFilter(): number {
    return 0;
  }

  ofDocument(id: number, root: Matcher): number {
    const { contents } = this.index;
    this.damping = SATURATION * (1 - LENGTH_SHARE) + this.dampingPerWord * contents.text.lengths.get(id);
    return contents.scoreOf(id) * root.score(this);
  }
}

class Bm25Tanh extends Bm25 {
  override ofDocument(id: number, root: Matcher): number {
    return Math.tanh(super.ofDocument(id, root) / this.options.tanhFactor);
  }
}

class DisMax extends Scorer {
  override rarityOf(): number {
    return 1;
  }

  override unite(total: number, score: number): number {
    return Math.max(total, score);
  }

  ofDocument(_id: number, root: Matcher): number {
    return root.score(this);
  }
}

class DocumentScore extends Scorer {
  ofDocument(id: number): number {
    return this.index.contents.scoreOf(id);
  }
}

function countDifferingBits(a: Slice, b: Slice): number {
  let count = 0;
  for (let at = 0; at < a.length; at++) for (let bits = a.at(at) ^ b.at(at); bits !== 0; bits &= bits - 1) count++;
  return count;
}

class Hamming extends Scorer {
  ofDocument(id: number): number {
    const { payload } = this.options;
    const own = payload && this.index.payloadOf(id);
    return payload?.length && own?.length === payload.length ? 1 / (countDifferingBits(payload, own) + 1) : 0;
  }
}

export const DEFAULT_SCORER = 'BM25STD';
/** Its scores are divided by the highest, which only the one who has seen them all can do. */
export const NORMALIZED_SCORER = 'BM25STD.NORM';

export const SCORERS = new Map<string, new (index: SearchIndex, options: QueryOptions) => Scorer>([
  [DEFAULT_SCORER, Bm25],
  [NORMALIZED_SCORER, Bm25],
  ['BM25STD.TANH', Bm25Tanh],
  ['BM25', EarlyBm25],
  ['TFIDF', TfIdf],
  ['TFIDF.DOCNORM', TfIdfByLength],
  ['DISMAX', DisMax],
  ['DOCSCORE', DocumentScore],
  ['HAMMING', Hamming],
]);
