/** Cuts a query into tokens. Punctuation that has no meaning in its dialect separates them, as white space does. */
import { CommandError } from '../../core/command/errors.ts';
import { MAX_QUERY_PARTS } from '../limits.ts';
import type { Deadline } from './deadline.ts';

type Mark = '(' | ')' | '[' | ']' | '{' | '}' | '|' | '-' | '~' | '%' | '*' | ':' | ';' | '"' | '=>';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=';
type Affix = 'prefix' | 'suffix' | 'infix';

export type TokenKind = Mark | Comparison | 'word' | 'number' | 'quoted' | 'parameter' | 'field' | 'wildcard' | 'end';

export interface Token {
  readonly kind: TokenKind;
  readonly at: number;
  /** Without its sigil, quotes and stars, but with its escapes. */
  readonly text: string;
  /** For a word, a parameter or a quotation that has a star at either end. */
  readonly affix?: Affix;
}

export const TOO_MANY_PARTS = new CommandError(`The query has more than ${MAX_QUERY_PARTS} parts`);

const MARK = /=>|[()[\]{}|\-~%*:;"]/y;
const COMPARISON = /[=!]=|[<>]=?/y;
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|[+-]?inf(?:inity)?/iy;
/** Between brackets there are no words to take a point or a sign for. */
const NUMBER_IN_BRACKETS = /[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)/iy;
const WORD_CHARACTER = /[\w\x80-\xff\\]/;
const IS_IN_WORD = Array.from({ length: 256 }, (_, code) => WORD_CHARACTER.test(String.fromCharCode(code)));
const MAX_SHOWN_LENGTH = 128;
/** Beside its own, a part may have a field, a colon and an operator. */
const TOKENS_PER_PART = 4;
const TOKEN_WORK = 8;

export function unescaped(text: string): string {
  return text.includes('\\') ? text.replace(/\\(.?)/gs, '$1') : text;
}

export class Lexer {
  /** The next token, which has not been taken. */
  token: Token;
  private ahead: Token | undefined = undefined;
  private at = 0;
  /** Or in the braces of attributes. */
  private isInBrackets = false;
  private latestMark = '';
  private tokenCount = 0;
  /** The latest token with a text, and the latest of all, which errors mention. */
  private latestText = '';
  private latestAt = 0;

  constructor(
    private readonly query: string,
    private readonly dialect: number,
    private readonly deadline: Deadline,
  ) {
    this.token = this.read();
  }

  /** The token after the next. */
  get following(): Token {
    this.ahead ??= this.read();
    return this.ahead;
  }

  /** Whether the next token is of this kind, with no star attached. */
  isAt(kind: TokenKind): boolean {
    return this.token.kind === kind && this.token.affix === undefined;
  }

  /** How many the query opens with, if a lone star follows them. Otherwise 0. */
  countParenthesesBeforeStar(): number {
    const [, opening = ''] = /^([\s(]*)\*\s*\)/.exec(this.query) ?? [];
    return opening.replace(/\s+/g, '').length;
  }

  take(): Token {
    const { token } = this;
    this.latestText = token.text || this.latestText;
    this.latestAt = token.at;
    this.token = this.following;
    this.ahead = undefined;
    return token;
  }

  accept(kind: TokenKind): Token | undefined {
    return this.isAt(kind) ? this.take() : undefined;
  }

  acceptWord(lowerCaseWord: string): boolean {
    return this.token.text.toLowerCase() === lowerCaseWord && this.accept('word') !== undefined;
  }

  expect(kind: TokenKind): Token {
    return this.accept(kind) ?? this.fail();
  }

  fail(): never {
    const { kind, at, text } = this.token;
    throw faultAt('Syntax error', { kind, at: kind === 'end' ? this.latestAt : at, text: text || this.latestText });
  }

  /** Also for each word of a phrase. */
  countToken(): void {
    this.deadline.spend(TOKEN_WORK);
    if (++this.tokenCount > TOKENS_PER_PART * MAX_QUERY_PARTS) throw TOO_MANY_PARTS;
  }

  private read(): Token {
    this.countToken();
    for (; this.at < this.query.length; this.at++) {
      if (this.query[this.at] === ' ') continue;
      this.deadline.spend(TOKEN_WORK);
      const token = this.readText() ?? this.readMark();
      if (token) return token;
    }
    return { kind: 'end', at: this.at, text: '' };
  }

  private readMark(): Token | undefined {
    const { at } = this;
    const mark = this.match(MARK, at) || (this.dialect > 1 ? this.match(COMPARISON, at) : '');
    if (mark === '') return undefined;
    if (mark === '[' || mark === ']') this.isInBrackets = mark === '[';
    else if (mark === '{' || mark === '}') this.isInBrackets = mark === '{' && this.latestMark === '=>';
    this.latestMark = mark;
    this.at += mark.length;
    return { kind: mark as TokenKind, at, text: '' };
  }

  private readText(): Token | undefined {
    const { query, at } = this;
    if (query[at] === '@') return this.readWord('field', at + 1);
    const wildcard = query[at] === 'w' && this.dialect > 1 ? this.readQuoted('wildcard', at + 1) : undefined;
    if (wildcard) return wildcard;
    const startsOpen = query[at] === '*';
    const from = startsOpen ? at + 1 : at;
    const token =
      this.readNumber(from) ??
      this.readQuoted('quoted', from) ??
      (query[from] === '$' ? this.readWord('parameter', from + 1) : this.readWord('word', from));
    const endsOpen = query[this.at] === '*';
    if (token === undefined || !(startsOpen || endsOpen)) return token;
    if (endsOpen) this.at++;
    return { ...token, affix: startsOpen ? (endsOpen ? 'infix' : 'suffix') : 'prefix' };
  }

  private readNumber(from: number): Token | undefined {
    const { length } = this.match(this.isInBrackets ? NUMBER_IN_BRACKETS : NUMBER, from);
    const end = from + length;
    return length === 0 || IS_IN_WORD[this.query.charCodeAt(end)] ? undefined : this.cut('number', from, end, end);
  }

  private readWord(kind: TokenKind, from: number): Token | undefined {
    const { query } = this;
    let end = from;
    while (end < query.length && IS_IN_WORD[query.charCodeAt(end)]) end += query[end] === '\\' ? 2 : 1;
    return end === from ? undefined : this.cut(kind, from, end, end);
  }

  private readQuoted(kind: TokenKind, quoteAt: number): Token | undefined {
    const { query } = this;
    const quote = query[quoteAt];
    if (quote !== '"' && (quote !== "'" || this.dialect === 1)) return undefined;
    let end = quoteAt + 1;
    while (end < query.length && query[end] !== quote) end += query[end] === '\\' ? 2 : 1;
    return end < query.length ? this.cut(kind, quoteAt + 1, end, end + 1) : undefined;
  }

  private cut(kind: TokenKind, from: number, to: number, nextAt: number): Token {
    const { at } = this;
    this.at = nextAt;
    return { kind, at, text: this.query.slice(from, to) };
  }

  private match(pattern: RegExp, at: number): string {
    pattern.lastIndex = at;
    return pattern.exec(this.query)?.[0] ?? '';
  }
}

export function faultAt(problem: string, { at, text }: Token): CommandError {
  return new CommandError(`${problem} at offset ${at} near ${text.slice(0, MAX_SHOWN_LENGTH)}`);
}
