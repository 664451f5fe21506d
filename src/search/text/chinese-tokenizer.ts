import { isUtf8 } from 'node:buffer';
import { Slice } from '../../bytes/slice.ts';
import { Tokenizer } from './tokenizer.ts';

const HAN = /\p{Script=Han}/u;
/** The segmenter takes time by the square of its input, so a long run goes to it in pieces. */
const PIECES = /.{1,512}/gsu;

interface Word {
  readonly term: Slice;
  readonly start: number;
}

/** Chinese has no spaces between words, so a term with Han characters is split further, by ICU's dictionary. */
export class ChineseTokenizer extends Tokenizer {
  private readonly segmenter = new Intl.Segmenter('zh', { granularity: 'word' });
  /** What is left of the current run, last word first. */
  private words: Word[] = [];
  private runEnd = 0;

  override reset(text: Slice): this {
    this.words = [];
    this.runEnd = 0;
    return super.reset(text);
  }

  override next(): boolean {
    while (this.words.length === 0) {
      this.end = this.runEnd;
      if (!super.next()) return false;
      this.runEnd = this.end;
      const bytes = this.term.toBuffer();
      const run = bytes.toString();
      if (!HAN.test(run) || !isUtf8(bytes)) return true;
      this.words = this.split(run).reverse();
    }
    const { term, start } = this.words.pop() as Word;
    this.term.set(term.region, term.start, term.length);
    this.start = Math.min(start, this.runEnd);
    this.end = Math.min(start + term.length, this.runEnd);
    return true;
  }

  private split(run: string): Word[] {
    const words: Word[] = [];
    let { start } = this;
    for (const [piece] of run.matchAll(PIECES)) {
      for (const { segment, isWordLike } of this.segmenter.segment(piece)) {
        const term = Slice.over(Buffer.from(segment));
        if (isWordLike) words.push({ term, start });
        start += term.length;
      }
    }
    return words;
  }
}
