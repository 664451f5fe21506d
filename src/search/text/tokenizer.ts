/**
 * Splits text into terms.
 *
 * White space and ASCII punctuation separate terms, except for the underscore. A backslash takes that power from the
 * byte after it, so `e\-mail` is the one term `e-mail`. Terms are in lower case, and hold no control characters.
 *
 * Most terms are lower-case ASCII already, and are handed out where they lie. The others are rewritten into one
 * reused buffer. Only a term with bytes above 127 makes a string.
 */
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { lowerCaseByte, Slice } from '../../bytes/slice.ts';
import { toLowerCase } from './case-folding.ts';

/** A longer term is cut to this length, in documents and in queries alike. */
export const MAX_TERM_BYTES = 64 * 1024;

const SEPARATORS = ' \t\n\v\f\r,./(){}[]:;~!@#$%^&*-=+|\'`"<>?';

const SEPARATOR = 1;
const CAPITAL = 2;
const ESCAPE = 4;
const CONTROL = 8;
const NOT_ASCII = 16;

const KIND_OF = Uint8Array.from({ length: 256 }, (_, byte) => {
  if (SEPARATORS.includes(String.fromCharCode(byte))) return SEPARATOR;
  if (byte === 0x5c) return ESCAPE;
  if (byte < 0x20 || byte === 0x7f) return CONTROL;
  if (byte > 0x7f) return NOT_ASCII;
  return lowerCaseByte(byte) === byte ? 0 : CAPITAL;
});

export function isSeparator(byte: number): boolean {
  return KIND_OF[byte] === SEPARATOR;
}

export class Tokenizer {
  /** The current term, valid until the next call of `next`. */
  readonly term = new Slice();
  /** Where the current term was written, as offsets into the text. */
  start = 0;
  end = 0;
  protected readonly text = new Slice();
  private readonly rewritten = new ByteBuffer();

  reset(text: Slice): this {
    this.text.set(text.region, text.start, text.length);
    this.start = this.end = 0;
    return this;
  }

  /** Moves to the next term, stop words included. Returns false when there is none. */
  next(): boolean {
    const { region, start: base, end: limit } = this.text;
    const { bytes } = region;
    let at = base + this.end;
    while (at < limit) {
      while (at < limit && KIND_OF[bytes[at]] === SEPARATOR) at++;
      const from = at;
      let kinds = 0;
      for (; at < limit; at++) {
        const kind = KIND_OF[bytes[at]];
        if (kind === SEPARATOR) break;
        kinds |= kind;
        if (kind === ESCAPE && at + 1 < limit) kinds |= KIND_OF[bytes[++at]];
      }
      this.start = from - base;
      this.end = at - base;
      const length = Math.min(at - from, MAX_TERM_BYTES);
      if (kinds === 0) this.term.set(region, from, length);
      else this.rewrite(bytes, from, from + length, (kinds & NOT_ASCII) === 0);
      if (this.term.length > 0) return true;
    }
    return false;
  }

  private rewrite(source: Uint8Array, from: number, to: number, isAscii: boolean): void {
    const { rewritten, term } = this;
    rewritten.clear();
    rewritten.reserve(to - from);
    const target = rewritten.region.bytes;
    let length = 0;
    for (let at = from; at < to; at++) {
      if (KIND_OF[source[at]] === ESCAPE && ++at === to) break;
      if (KIND_OF[source[at]] !== CONTROL) target[length++] = lowerCaseByte(source[at]);
    }
    term.set(rewritten.region, 0, length);
    if (isAscii) return;
    rewritten.appendText(toLowerCase(term.toString()));
    term.set(rewritten.region, 0, rewritten.length);
  }
}
