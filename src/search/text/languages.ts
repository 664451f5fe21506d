import { isUtf8 } from 'node:buffer';
import { stem as stemEnglish } from 'porter2';
import { encodeUtf8 } from '../../bytes/text.ts';
import { ChineseTokenizer } from './chinese-tokenizer.ts';
import { stemBySnowball } from './snowball.lazy.ts';
import { Tokenizer } from './tokenizer.ts';

const STEMMED = [
  'arabic',
  'armenian',
  'danish',
  'dutch',
  'english',
  'finnish',
  'french',
  'german',
  'greek',
  'hindi',
  'hungarian',
  'indonesian',
  'irish',
  'italian',
  'lithuanian',
  'nepali',
  'norwegian',
  'portuguese',
  'romanian',
  'russian',
  'serbian',
  'spanish',
  'swedish',
  'tamil',
  'turkish',
] as const;

/** Redis accepts these too. Their words are indexed as they are written. */
const UNSTEMMED = ['basque', 'catalan', 'chinese', 'yiddish'] as const;

type StemmedLanguage = (typeof STEMMED)[number];
export type Language = StemmedLanguage | (typeof UNSTEMMED)[number];

const LANGUAGES: readonly Language[] = [...STEMMED, ...UNSTEMMED];

const isStemmed = (language: Language): language is StemmedLanguage => STEMMED.includes(language as StemmedLanguage);

/** No word is longer, and some stemmers take time by the square of the length. */
const MAX_STEMMED_BYTES = 128;
const NOT_ASCII = /[\x80-\xff]/;

/** The language of this name, in any case. */
export function languageNamed(name: string): Language | undefined {
  const lowered = name.toLowerCase();
  return LANGUAGES.find((language) => language === lowered);
}

export function newTokenizer(language: Language): Tokenizer {
  return language === 'chinese' ? new ChineseTokenizer() : new Tokenizer();
}

/**
 * The stem of a lower-case term, which may be the term itself. Both are UTF-8 held as latin1. English takes under a
 * microsecond and the others about twenty, so an index asks once for each distinct term.
 */
export function stemOf(term: string, language: Language): string {
  if (term.length > MAX_STEMMED_BYTES || !isStemmed(language)) return term;
  if (!NOT_ASCII.test(term) && language === 'english') return stemEnglish(term);
  const bytes = Buffer.from(term, 'latin1');
  if (!isUtf8(bytes)) return term;
  const word = bytes.toString();
  return encodeUtf8(language === 'english' ? stemEnglish(word) : stemBySnowball(word, language));
}
