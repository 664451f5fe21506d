/** Cuts a FILTER expression into tokens. An error quotes the text from where Redis would have stopped reading. */
import { CommandError } from '../../../core/command/errors.ts';
import { type FilterValue, OPERATORS, type Operator } from './values.ts';

export type Token =
  | { readonly kind: 'value'; readonly value: FilterValue }
  | { readonly kind: 'field'; readonly name: string }
  | { readonly kind: 'operator'; readonly operator: Operator }
  | { readonly kind: '(' | ')' };

const SPACES = /[ \t-\r]*/y;
const NUMBER = /-?[\d.eE]*/y;
const FIELD = /\.(?:[\w-]+|$)/y;
/** What Redis takes for an unknown operator. */
const WORD = /[a-zA-Z+\-*%/!()<>=|&]*/y;

const isDigit = (character = '') => character >= '0' && character <= '9';
const isQuote = (character: string) => character === '"' || character === "'";

/** With no text left at that place, the error quotes all of it. */
export function filterSyntaxError(text: string, at = 0): CommandError {
  return new CommandError(`ERR syntax error in FILTER expression near: ${text.slice(at) || text}`);
}

export class Tokens {
  private at = 0;
  /** Whether a minus sign here subtracts, and does not begin a number. */
  private isAfterOperand = false;

  constructor(private readonly text: string) {}

  /** Undefined at the end. */
  next(): Token | undefined {
    this.take(SPACES);
    if (this.at >= this.text.length) return undefined;
    const token = this.readToken();
    this.isAfterOperand = token.kind !== 'operator' && token.kind !== '(';
    return token;
  }

  private readToken(): Token {
    const { text, at } = this;
    const first = text[at];
    const isNumber = isDigit(first) || (first === '-' && !this.isAfterOperand && isDigit(text[at + 1]));
    if (isNumber || isQuote(first)) return { kind: 'value', value: this.readScalar() };
    if (first === '.') return { kind: 'field', name: (this.take(FIELD) || this.fail()).slice(1) };
    if (this.skip('[')) return { kind: 'value', value: this.readList() };
    if (this.skip('null')) return { kind: 'value', value: null };
    if (this.skip('(')) return { kind: '(' };
    if (this.skip(')')) return { kind: ')' };
    for (const [spelling, operator] of OPERATORS) if (this.skip(spelling)) return { kind: 'operator', operator };
    this.take(WORD);
    return this.fail();
  }

  private readScalar(): FilterValue {
    const first = this.text[this.at];
    if (isQuote(first)) return this.readString(first);
    const number = isDigit(first) || first === '-' ? Number(this.take(NUMBER)) : Number.NaN;
    return Number.isNaN(number) ? this.fail() : number;
  }

  /** A backslash keeps the next character from ending the string, and stays in it. */
  private readString(quote: string): string {
    const { text } = this;
    const start = ++this.at;
    while (this.at < text.length && text[this.at] !== quote) this.at += text[this.at] === '\\' ? 2 : 1;
    return this.skip(quote) ? text.slice(start, this.at - 1) : this.fail();
  }

  private readList(): FilterValue[] {
    const elements: FilterValue[] = [];
    for (let mayGoOn = true; ; mayGoOn = this.skip(',')) {
      this.take(SPACES);
      if (this.skip(']')) return elements;
      elements.push(mayGoOn ? this.readScalar() : this.fail());
      this.take(SPACES);
    }
  }

  private skip(word: string): boolean {
    const isNext = this.text.startsWith(word, this.at);
    if (isNext) this.at += word.length;
    return isNext;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0] ?? '';
    this.at += taken.length;
    return taken;
  }

  private fail(): never {
    throw filterSyntaxError(this.text, this.at);
  }
}
