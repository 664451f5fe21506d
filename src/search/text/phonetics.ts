import { doubleMetaphone } from 'double-metaphone';
import { decodeUtf8 } from '../../bytes/text.ts';

/** Double Metaphone was published with codes of four letters. The library goes on to the end of the word. */
const CODE_LENGTH = 4;
const MAX_HEARD_BYTES = 128;

/** A code that terms which sound alike share, such as `JN` for "John" and "Joan". It is empty if nothing is heard. */
export function phoneticCodeOf(term: string): string {
  const [primary] = doubleMetaphone(decodeUtf8(term.slice(0, MAX_HEARD_BYTES)));
  return primary.slice(0, CODE_LENGTH);
}
