import { isUtf8 } from 'node:buffer';
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { encodeUtf8 } from '../../bytes/text.ts';

const NOT_ASCII = /[\x80-\xff]/;

/** UTF-8, held as latin1, in lower case. In bytes that are not UTF-8, only A to Z change. */
export function toLowerCase(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  const bytes = Buffer.from(text, 'latin1');
  if (!isUtf8(bytes)) return lowerCaseAscii(text);
  // JavaScript lowers a sigma by what follows it, so a prefix would not fold as it does inside the whole word.
  return encodeUtf8(bytes.toString().replaceAll('Σ', 'σ').toLowerCase());
}
