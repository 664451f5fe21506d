/** HIGHLIGHT and SUMMARIZE: finds, in a field's text, the words by which its document matched. */
import { Slice } from '../../bytes/slice.ts';
import { checkLoadedBytes } from '../documents/sizes.ts';
import { Variant } from '../fields/variants.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Query } from '../query/query.ts';
import type { Field } from '../schema/definition.ts';
import { findMatches, highlight, summarize } from '../text/highlighting.ts';
import { type Language, newTokenizer, stemOf } from '../text/languages.ts';
import { phoneticCodeOf } from '../text/phonetics.ts';
import type { Marking, SearchRequest } from './search-request.ts';

/** Stemming a word takes up to some microseconds. */
const WORD_WORK = 16;
/** What a match takes on the heap, beside its marks. */
const MATCH_BYTES = 64;

function styleFor<Style>(marking: Marking<Style> | undefined, field: Field): Style | undefined {
  return (marking?.names?.includes(field.name) ?? field.type === 'TEXT') ? marking?.style : undefined;
}

/** For the document that a query is at. */
export class Marker {
  private readonly terms: ReadonlySet<string>;

  constructor(
    private readonly index: SearchIndex,
    private readonly query: Query,
    private readonly request: SearchRequest,
    private readonly language: Language,
  ) {
    this.terms = new Set(query.hits().flatMap(({ isText, term }) => (isText ? [term] : [])));
  }

  mark(field: Field, text: string): string {
    const tags = styleFor(this.request.highlight, field);
    const summary = styleFor(this.request.summary, field);
    if (!tags && !summary) return text;
    const markBytes = (tags ? tags.open.length + tags.close.length : 0) + (summary?.separator.length ?? 0);
    let sizeBytes = text.length;
    const matches = findMatches(Slice.of(text), newTokenizer(this.language), (word) => {
      this.query.deadline.spend(WORD_WORK);
      if (field.type !== 'TEXT' || !this.isMatch(word, field)) return false;
      sizeBytes += MATCH_BYTES + markBytes;
      checkLoadedBytes(sizeBytes);
      return true;
    });
    if (summary) return summarize(text, matches, summary, tags);
    return tags ? highlight(text, matches, tags) : text;
  }

  private isMatch(bytes: Slice, field: Field): boolean {
    const { terms } = this;
    const { stopWords, synonyms } = this.index.definition;
    if (stopWords.has(bytes)) return false;
    const word = bytes.toString();
    return (
      terms.has(word) ||
      (field.isStemmed && terms.has(Variant.Stem + stemOf(word, this.language))) ||
      (field.isPhonetic && terms.has(Variant.Sound + phoneticCodeOf(word))) ||
      (synonyms.get(word)?.some((group) => terms.has(Variant.Synonym + group)) ?? false)
    );
  }
}
