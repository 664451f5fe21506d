/**
 * Ranks the phrases that complete a prefix, as Redis does. A phrase's own score is divided by the square root of one
 * more than the characters that are left to type, and by e² for a typing mistake. A phrase that is the prefix comes first.
 */
import { Slice } from '../../bytes/slice.ts';
import { Shortlist } from '../../core/common/shortlist.ts';
import { toLowerCase } from '../../search/text/case-folding.ts';
import { EditDistance } from '../../search/text/edit-distance.ts';
import type { Lexicon, Phrase } from './lexicon.ts';

const EXACT_SCORE = 2 ** 31;
const FUZZY_DISTANCE = 1;

export interface Completion {
  readonly phrase: Phrase;
  readonly score: number;
}

function characterCount(text: Slice): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) if ((text.at(at) & 0xc0) !== 0x80) count++;
  return count;
}

export function complete(lexicon: Lexicon, typed: string, count: number, isFuzzy: boolean): Completion[] {
  const prefix = Slice.of(toLowerCase(typed));
  const typedCount = characterCount(prefix);
  const best = new Shortlist<Completion>(count, (a, b) => b.score - a.score || 0);
  const consider = (phrase: Phrase, distance = 0) => {
    const { lowered } = phrase;
    const own = Math.fround((lowered.equals(prefix) ? EXACT_SCORE : phrase.score) * Math.exp(-2 * distance));
    best.offer({ phrase, score: Math.fround(own / Math.sqrt(1 + Math.abs(characterCount(lowered) - typedCount))) });
  };
  if (isFuzzy) lexicon.forEachNear(new EditDistance(prefix, FUZZY_DISTANCE), 'prefix', consider);
  else lexicon.forEachWithPrefix(prefix, consider);
  return best.sorted();
}
