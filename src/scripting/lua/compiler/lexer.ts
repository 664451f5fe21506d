import { chargeReading, spend, TextBuilder } from '../meter.ts';
import { parseNumber } from '../number-text.ts';
import { untilNul } from '../values.ts';
import { CompileError } from './syntax.ts';

export interface Token {
  /** A keyword or symbol itself, or one of <name>, <number>, <string> and <eof>. */
  readonly type: string;
  /** As messages quote it. */
  readonly text: string;
  readonly value: string | number;
}

/** Compiling takes a few hundred bytes a token. */
const MAX_TOKENS = 2_000_000;
const MAX_SOURCE_BYTES = 64 * 1024 ** 2;

const KEYWORDS = new Set(
  'and break do else elseif end false for function if in local nil not or repeat return then true until while'.split(
    ' ',
  ),
);
const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));

const BLANKS = /[ \t\v\f]*/y;
const LINE_BREAK = /\r\n?|\n\r?/y;
const LINE_BREAKS = new RegExp(LINE_BREAK, 'g');
const REST_OF_LINE = /[^\r\n]*/y;
const NAME = /[A-Za-z_]\w*/y;
/** All that Lua takes for a number before it tries to read it. */
const NUMERAL = /\.?\d[\d.]*(?:[eE][+-]?)?\w*/y;
const SYMBOL = /\.{1,3}|[=<>~]=|./sy;
const LONG_OPENING = /\[=*\[/y;
const BROKEN_OPENING = /\[=+/y;
const SINGLE_QUOTED_TEXT = /[^\\\r\n']*/y;
const DOUBLE_QUOTED_TEXT = /[^\\\r\n"]*/y;
const DECIMAL_ESCAPE = /\d{1,3}/y;

/** Cuts source into tokens, one ahead of the parser. */
export class Lexer {
  token: Token;
  /** The line that reading has reached. */
  line = 1;
  /** The line of the last token that the parser took. */
  takenLine = 1;
  private at = 0;
  private tokenCount = 0;
  private peeked: Token | undefined = undefined;

  constructor(private readonly source: string) {
    if (source.length > MAX_SOURCE_BYTES) throw new CompileError(1, `chunk has more than ${MAX_SOURCE_BYTES} bytes`);
    this.token = this.scan();
  }

  take(): Token {
    const { token } = this;
    this.takenLine = this.line;
    this.token = this.peeked ?? this.scan();
    this.peeked = undefined;
    return token;
  }

  /** The token after the current one. */
  peek(): Token {
    this.peeked ??= this.scan();
    return this.peeked;
  }

  is(type: string): boolean {
    return this.token.type === type;
  }

  accept(type: string): boolean {
    if (!this.is(type)) return false;
    this.take();
    return true;
  }

  expect(type: string): Token {
    if (!this.is(type)) throw this.error(`'${type}' expected`);
    return this.take();
  }

  expectName(): string {
    return this.expect('<name>').text;
  }

  expectClosing(type: string, opening: string, openingLine: number): void {
    if (this.is(type) || openingLine === this.line) this.expect(type);
    else throw this.error(`'${type}' expected (to close '${opening}' at line ${openingLine})`);
  }

  error(complaint: string, near = this.token.text): CompileError {
    return new CompileError(this.line, near === '' ? complaint : `${complaint} near '${untilNul(near)}'`);
  }

  /** Takes what a sticky pattern matches here, if anything. */
  private read(pattern: RegExp): string {
    const start = this.at;
    pattern.lastIndex = start;
    if (pattern.test(this.source)) this.at = pattern.lastIndex;
    chargeReading(this.at - start);
    return this.source.slice(start, this.at);
  }

  private readLineBreak(): boolean {
    const isFound = this.read(LINE_BREAK) !== '';
    if (isFound) this.line++;
    return isFound;
  }

  private skipGaps(): void {
    for (; ; spend(1)) {
      this.read(BLANKS);
      if (this.readLineBreak()) continue;
      if (!this.source.startsWith('--', this.at)) return;
      this.at += 2;
      const opening = this.read(LONG_OPENING);
      if (opening) this.readLongText(opening, 'comment');
      else this.read(REST_OF_LINE);
    }
  }

  private scan(): Token {
    spend(1);
    if (++this.tokenCount > MAX_TOKENS) throw this.error(`chunk has more than ${MAX_TOKENS} tokens`, '');
    this.skipGaps();
    if (this.at >= this.source.length) return { type: '<eof>', text: '<eof>', value: '' };
    const name = this.read(NAME);
    if (name) return { type: KEYWORDS.has(name) ? name : '<name>', text: name, value: '' };
    const numeral = this.read(NUMERAL);
    if (numeral) return this.number(numeral);
    const opening = this.read(LONG_OPENING);
    if (opening) return stringToken(opening, this.readLongText(opening, 'string'), closingOf(opening));
    const broken = this.read(BROKEN_OPENING);
    if (broken) throw this.error('invalid long string delimiter', broken);
    const symbol = this.read(SYMBOL);
    if (symbol === '"' || symbol === "'") return stringToken(symbol, this.readQuoted(symbol), symbol);
    return { type: symbol, text: showSymbol(symbol), value: '' };
  }

  private number(text: string): Token {
    const value = parseNumber(text);
    if (value === undefined) throw this.error('malformed number', text);
    return { type: '<number>', text, value };
  }

  private readLongText(opening: string, what: string): string {
    this.readLineBreak();
    const closing = closingOf(opening);
    const found = this.source.indexOf(closing, this.at);
    const end = found < 0 ? this.source.length : found;
    const text = this.readLines(this.source.slice(this.at, end));
    if (found < 0) throw this.error(`unfinished long ${what}`, '<eof>');
    this.at = end + closing.length;
    return text;
  }

  /** Counts the line breaks, and makes each a line feed. */
  private readLines(raw: string): string {
    const text = new TextBuilder();
    let done = 0;
    for (const { 0: lineBreak, index } of raw.matchAll(LINE_BREAKS)) {
      text.add(`${raw.slice(done, index)}\n`);
      done = index + lineBreak.length;
      this.line++;
    }
    text.add(raw.slice(done));
    return text.finish();
  }

  private readQuoted(quote: string): string {
    for (let text = ''; ; ) {
      spend(1);
      text += this.read(quote === '"' ? DOUBLE_QUOTED_TEXT : SINGLE_QUOTED_TEXT);
      const stop = this.source[this.at++];
      if (stop === quote) return text;
      if (stop === undefined) throw this.error('unfinished string', '<eof>');
      if (stop === '\r' || stop === '\n') throw this.error('unfinished string', quote + text);
      text += this.readEscape(quote + text);
    }
  }

  private readEscape(textSoFar: string): string {
    if (this.readLineBreak()) return '\n';
    const digits = this.read(DECIMAL_ESCAPE);
    if (Number(digits) > 0xff) throw this.error('escape sequence too large', textSoFar);
    if (digits) return String.fromCharCode(Number(digits));
    const letter = this.source.charAt(this.at++);
    return ESCAPES.get(letter) ?? letter;
  }
}

function closingOf(opening: string): string {
  return opening.replaceAll('[', ']');
}

function stringToken(opening: string, value: string, closing: string): Token {
  return { type: '<string>', text: opening + value + closing, value };
}

function showSymbol(symbol: string): string {
  if (symbol === '\0') return '';
  return symbol < ' ' || symbol === '\x7f' ? `char(${symbol.charCodeAt(0)})` : symbol;
}
