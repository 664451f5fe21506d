/**
 * The terms that stand for a word beside the word itself. Each begins with a control byte, which no word has, so they
 * share the words' table and sort before them.
 */
import { Slice } from '../../bytes/slice.ts';

export enum Variant {
  Stem = '\x01',
  Sound = '\x02',
  Synonym = '\x03',
}

export const FIRST_VARIANT = Slice.of(Variant.Stem);
/** Above every variant, and the empty term. */
export const FIRST_WORD = Slice.of('\x04');

const SHOWN_MARKS: Record<string, string> = { [Variant.Stem]: '+', [Variant.Sound]: '<', [Variant.Synonym]: '~' };

/** As Redis writes it. */
export function showTerm(term: string): string {
  return term !== '' && term[0] in SHOWN_MARKS ? SHOWN_MARKS[term[0]] + term.slice(1) : term;
}
