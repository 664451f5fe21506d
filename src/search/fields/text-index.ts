/**
 * The words of all the text fields of an index. A term has one posting for a document, whichever fields have it.
 *
 * For each document it keeps what is needed to score it, and this, by which to take it out again:
 *
 *     fingerprint of its texts: 8 bytes │ number of terms │ their ids │ number of positions │ their bytes     (varints)
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { murmur32 } from '../../bytes/murmur32.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Config, Setting } from '../../config/config.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { Selector } from '../documents/selector.ts';
import { checkTextBytes } from '../documents/sizes.ts';
import type { Source } from '../documents/source.ts';
import type { Definition, Field } from '../schema/definition.ts';
import { BytesColumn } from '../storage/bytes-column.ts';
import { Column } from '../storage/column.ts';
import type { Space } from '../storage/space.ts';
import { Stem, TermWord } from '../storage/term.ts';
import { Terms, Walk } from '../storage/terms.ts';
import { appendVarint, VarintReader } from '../storage/varint.ts';
import { type Language, languageNamed, newTokenizer, stemOf } from '../text/languages.ts';
import { phoneticCodeOf } from '../text/phonetics.ts';
import type { Tokenizer } from '../text/tokenizer.ts';
import type { FieldIndex } from './field-index.ts';
import { Occurrences } from './occurrences.ts';
import { FIRST_WORD, Variant } from './variants.ts';

const FINGERPRINT_BYTES = 8;
const MAX_LANGUAGE_BYTES = 32;
const MAX_LENGTH = 2 ** 31 - 1;
/** A stem counts for this much of its word's weight, but like every term for at least 1. */
const STEM_SHARE = 0.2;
const EMPTY_TERM = new Slice();

const occurrences = new Occurrences();
const holding = new ByteBuffer();
const reader = new VarintReader();
const tokenizers = new Map<Language, Tokenizer>();

interface Texts {
  readonly language: Language;
  /** By the number of the field. */
  readonly texts: readonly (readonly Slice[] | undefined)[];
}

const frequencyFor = (weight: number) => Math.min(Math.max(Math.floor(weight), 1), MAX_LENGTH);

export class TextIndex implements FieldIndex<Texts> {
  readonly fields: Field[] = [];
  readonly terms: Terms;
  /** How many words each document has, and how often it has its commonest. Both count a word by its field's weight. */
  readonly lengths: Column;
  readonly peakFrequencies: Column;
  totalLength = 0;
  positionCount = 0;
  positionBytes = 0;
  /** Rises when the same text would give other terms. */
  revision = 0;
  private readonly held: BytesColumn;
  private readonly languageSelector: Selector | undefined;
  private readonly minStemLength: Setting<number>;
  private readonly minSoundLength: Setting<number>;
  private readonly valueGap: number;
  /** Of the document that is being indexed. */
  private position = 0;
  private length = 0;

  constructor(
    private readonly space: Space,
    private readonly definition: Definition,
    config: Config,
  ) {
    const { languageField } = definition;
    this.terms = new Terms(space, true);
    this.lengths = Column.ofWords(space);
    this.peakFrequencies = Column.ofWords(space);
    this.held = new BytesColumn(space);
    this.languageSelector = languageField === undefined ? undefined : new Selector(languageField);
    this.minStemLength = config.setting('search-min-stem-len');
    this.minSoundLength = config.setting('search-min-phonetic-term-len');
    this.valueGap = config.get('search-multi-text-slop');
  }

  /** How many documents have a term. */
  countOf(term: Slice): number {
    const entry = this.terms.find(term);
    return entry === NULL ? 0 : this.terms.open(entry).documentCount;
  }

  /** Visits the words in order. `visit` may return how many bytes of the word no later one of interest starts with. */
  forEachTerm(visit: (term: Slice, documentCount: number) => number | undefined): void {
    const { terms } = this;
    terms.walk(FIRST_WORD, (name, entry) => visit(name, terms.open(entry).documentCount) ?? Walk.On);
  }

  languageOf(source: Source): Language {
    const name = this.languageSelector && source.scalarAt(this.languageSelector);
    return (name && languageNamed(name.head(MAX_LANGUAGE_BYTES).toString())) ?? this.definition.language;
  }

  read(source: Source): Texts | undefined {
    if (this.fields.length === 0) return undefined;
    const texts = this.fields.map((field) => source.textsOf(field));
    let totalBytes = 0;
    for (const ofField of texts) totalBytes = checkTextBytes(ofField, totalBytes);
    return { language: this.languageOf(source), texts };
  }

  set(id: number, document: Texts | undefined): void {
    const former = this.held.get(id);
    holding.clear();
    if (document) this.appendFingerprint(document);
    if (former?.head(FINGERPRINT_BYTES).equals(holding.toSlice())) return;
    if (former) this.removePostings(id, former);
    occurrences.clear();
    this.position = this.length = 0;
    if (document) this.gather(document);
    this.addPostings(id);
    this.held.set(id, document && holding.toSlice());
  }

  /** Two hashes of 32 bits, one of them keyed. */
  private appendFingerprint({ language, texts }: Texts): void {
    const { hasher } = this.space.context;
    let keyed = this.revision;
    let chained = murmur32(Slice.of(language), 0);
    for (let number = 0; number < texts.length; number++) {
      for (const text of texts[number] ?? []) {
        keyed = (Math.imul(keyed ^ (keyed >>> 15), 0x9e37_79b1) + hasher.of(text) + number) | 0;
        chained = murmur32(text, chained + number);
      }
    }
    holding.extend(FINGERPRINT_BYTES);
    holding.region.words[0] = keyed;
    holding.region.words[1] = chained;
  }

  private removePostings(id: number, { region, start }: Slice): void {
    const { terms } = this;
    reader.open(region.bytes, start + FINGERPRINT_BYTES);
    for (let left = reader.read(); left > 0; left--) terms.removePosting(terms.entryOf(reader.read()), id);
    this.positionCount -= reader.read();
    this.positionBytes -= reader.read();
  }

  private addPostings(id: number): void {
    const { terms, lengths } = this;
    const { options } = this.definition;
    const keepsFrequencies = !options.has('NOFREQS');
    const keepsPositions = !options.has('NOOFFSETS');
    const length = Math.min(this.length, MAX_LENGTH);
    let peak = 0;
    appendVarint(holding, occurrences.termCount);
    for (let index = 0; index < occurrences.termCount; index++) {
      const entry = occurrences.entryOf(index);
      const frequency = occurrences.frequencyOf(index);
      peak = Math.max(peak, frequency);
      terms.addPosting(entry, id, occurrences.detailsOf(index, keepsFrequencies ? frequency : 1, keepsPositions));
      appendVarint(holding, terms.open(entry).id);
    }
    appendVarint(holding, occurrences.positionCount);
    appendVarint(holding, occurrences.positionBytes);
    this.positionCount += occurrences.positionCount;
    this.positionBytes += occurrences.positionBytes;
    this.totalLength += length - lengths.get(id);
    lengths.set(id, length);
    this.peakFrequencies.set(id, peak);
  }

  /** Positions run on from one field to the next. A gap keeps a phrase from spanning two strings of an array. */
  private gather({ language, texts }: Texts): void {
    if (!tokenizers.has(language)) tokenizers.set(language, newTokenizer(language));
    const tokenizer = tokenizers.get(language) as Tokenizer;
    for (let number = 0; number < texts.length; number++) {
      for (const [index, text] of (texts[number] ?? []).entries()) {
        if (index > 0) this.position += Math.max(this.valueGap - 1, 0);
        if (text.length > 0) this.gatherWords(tokenizer.reset(text), number, language);
        else if (this.fields[number].flags.has('INDEXEMPTY')) this.note(this.terms.intern(EMPTY_TERM), number, 1);
      }
    }
    tokenizer.reset(EMPTY_TERM);
  }

  private gatherWords(tokenizer: Tokenizer, number: number, language: Language): void {
    const { terms } = this;
    const { stopWords, synonyms } = this.definition;
    const { weight, isStemmed, isPhonetic } = this.fields[number];
    const frequency = frequencyFor(weight);
    const stemFrequency = frequencyFor(weight * STEM_SHARE);
    while (tokenizer.next()) {
      const word = tokenizer.term;
      if (stopWords.has(word)) continue;
      const entry = terms.intern(word);
      this.position++;
      this.length += frequency;
      this.note(entry, number, frequency);
      const stem = isStemmed && word.length >= this.minStemLength.value ? this.stemFor(entry, word, language) : NULL;
      if (stem !== NULL) this.note(stem, number, stemFrequency);
      const sound = isPhonetic && word.length >= this.minSoundLength.value ? phoneticCodeOf(word.toString()) : '';
      if (sound !== '') this.note(this.internVariant(Variant.Sound, sound), number, frequency);
      if (synonyms.size === 0) continue;
      for (const group of synonyms.get(word.toString()) ?? []) {
        this.note(this.internVariant(Variant.Synonym, group), number, frequency);
      }
    }
  }

  private note(entry: Ref, fieldNumber: number, frequency: number): void {
    occurrences.add(this.terms.open(entry), fieldNumber, this.position, frequency);
  }

  private internVariant(variant: Variant, text: string): Ref {
    return this.terms.intern(Slice.of(variant + text));
  }

  /** NULL for a word that is its own stem. Stemming is slow, so a word remembers its stem in the index's language. */
  private stemFor(entry: Ref, word: Slice, language: Language): Ref {
    const { terms } = this;
    const isRemembered = language === this.definition.language;
    const known = isRemembered ? terms.open(entry).get(TermWord.Stem) : Stem.Unknown;
    if (known !== Stem.Unknown) return known === Stem.Itself ? NULL : terms.entryOf(known - 1);
    const text = word.toString();
    const stemText = stemOf(text, language);
    const stem = stemText === text ? NULL : this.internVariant(Variant.Stem, stemText);
    if (!isRemembered) return stem;
    if (stem !== NULL) terms.open(stem).add(TermWord.HolderCount, 1);
    const link = stem === NULL ? Stem.Itself : terms.open(stem).id + 1;
    terms.open(entry).set(TermWord.Stem, link);
    return stem;
  }
}
