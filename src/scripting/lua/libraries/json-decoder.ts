import { encodeUtf8 } from '../../../bytes/text.ts';
import { type LuaError, libraryError } from '../errors.ts';
import { charge, spend, TextBuilder } from '../meter.ts';
import { numeralAt, numeralValue } from '../number-text.ts';
import { Table } from '../table.ts';
import type { Value } from '../values.ts';
import { ARRAY_METATABLE, type JsonSettings, MAX_JSON_DEPTH } from './json-settings.ts';

/** Tokens go by the names that messages give them. Bad text is a token too, whose name is the complaint. */
const PUNCTUATION = new Array<string | undefined>(256).fill(undefined);
for (const [character, token] of Object.entries({
  '{': 'T_OBJ_BEGIN',
  '}': 'T_OBJ_END',
  '[': 'T_ARR_BEGIN',
  ']': 'T_ARR_END',
  ':': 'T_COLON',
  ',': 'T_COMMA',
  '\0': 'T_END',
})) {
  PUNCTUATION[character.charCodeAt(0)] = token;
}
const [QUOTE, BACKSLASH, MINUS, POINT, ZERO, NINE] = Buffer.from('"\\-.09');
const WORDS = new Map<string, Value>(Object.entries({ t: true, f: false, n: null }));
const ESCAPES = new Map(
  Object.entries({ '"': '"', '\\': '\\', '/': '/', b: '\b', t: '\t', n: '\n', f: '\f', r: '\r' }),
);

/** Up to here, a loop finds the end of a string sooner than a regular expression. */
const SHORT_TEXT_LENGTH = 16;
/** So few digits, and the power of ten that scales them, are exact as doubles. */
const SHORT_NUMBER_LENGTH = 15;
const PLAIN_TEXT = /[^"\\\0]*/y;
const UNICODE_ESCAPE = /\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u(?!d[89a-f])[\da-f]{4}/iy;
/** What `strtod` takes and JSON does not. */
const INVALID_NUMBER = /\+|-?(?:0[\dx]|inf|nan)/iy;

export function decodeJson(text: string, settings: JsonSettings): Value {
  if (text.length >= 2 && text.slice(0, 2).includes('\0')) {
    throw libraryError('JSON parser does not support UTF-16 or UTF-32');
  }
  charge(text.length);
  return new JsonDecoder(text, settings).document();
}

function isBlank(code: number): boolean {
  return code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;
}

class JsonDecoder {
  private at = 0;
  private token = '';
  private tokenStart = 0;
  private tokenValue: Value = undefined;

  constructor(
    private readonly text: string,
    private readonly settings: JsonSettings,
  ) {}

  document(): Value {
    this.advance();
    const value = this.value(0);
    if (this.advance() !== 'T_END') throw this.unexpected('the end');
    return value;
  }

  private unexpected(wanted: string): LuaError {
    return libraryError(`Expected ${wanted} but found ${this.token} at character ${this.tokenStart + 1}`);
  }

  /** The value that starts with the current token. */
  private value(depth: number): Value {
    if (this.tokenValue !== undefined) return this.tokenValue;
    if (this.token !== 'T_OBJ_BEGIN' && this.token !== 'T_ARR_BEGIN') throw this.unexpected('value');
    if (depth >= Math.min(this.settings.decodeMaxDepth, MAX_JSON_DEPTH)) {
      throw libraryError(`Found too many nested data structures (${depth + 1}) at character ${this.at}`);
    }
    return this.token === 'T_OBJ_BEGIN' ? this.object(depth + 1) : this.array(depth + 1);
  }

  private object(depth: number): Table {
    const table = new Table();
    if (this.advance() === 'T_OBJ_END') return table;
    do {
      const key = this.tokenValue;
      if (typeof key !== 'string') throw this.unexpected('object key string');
      if (this.advance() !== 'T_COLON') throw this.unexpected('colon');
      this.advance();
      table.set(key, this.value(depth));
    } while (this.continues('T_OBJ_END', 'comma or object end'));
    return table;
  }

  private array(depth: number): Table {
    const table = new Table();
    if (this.settings.marksArrays) table.metatable = ARRAY_METATABLE;
    if (this.advance() === 'T_ARR_END') return table;
    let length = 0;
    do table.set(++length, this.value(depth));
    while (this.continues('T_ARR_END', 'comma or array end'));
    return table;
  }

  /** Takes the closing token, or a comma and the token after it. */
  private continues(closing: string, wanted: string): boolean {
    if (this.advance() === closing) return false;
    if (this.token !== 'T_COMMA') throw this.unexpected(wanted);
    this.advance();
    return true;
  }

  private advance(): string {
    spend(1);
    let code = this.codeAt(this.at);
    while (isBlank(code)) code = this.codeAt(++this.at);
    this.tokenStart = this.at;
    this.tokenValue = undefined;
    if (code === QUOTE) this.token = this.readShortString() ?? this.readString();
    else if (code === MINUS || (code >= ZERO && code <= NINE)) this.token = this.readShortNumber() ?? this.readNumber();
    else this.token = this.readPunctuation(code) ?? this.readWord(this.text[this.at]);
    return this.token;
  }

  /** As in C, the text ends with a NUL. */
  private codeAt(at: number): number {
    return at < this.text.length ? this.text.charCodeAt(at) : 0;
  }

  private matches(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private readPunctuation(code: number): string | undefined {
    const token = PUNCTUATION[code];
    if (token) this.at++;
    return token;
  }

  private readWord(initial: string): string {
    const value = WORDS.get(initial);
    if (value !== undefined && this.text.startsWith(`${value}`, this.at)) {
      this.at += `${value}`.length;
      this.tokenValue = value;
      return value === null ? 'T_NULL' : 'T_BOOLEAN';
    }
    return this.settings.decodesInvalidNumbers && this.matches(INVALID_NUMBER) ? this.readNumber() : 'invalid token';
  }

  /** Takes nothing but a few digits that may have a point among them, and that punctuation follows. */
  private readShortNumber(): string | undefined {
    const start = this.at;
    let digits = 0;
    let divisor = 0;
    let end = start;
    for (let code = this.codeAt(end); PUNCTUATION[code] === undefined; code = this.codeAt(++end)) {
      const followsLeadingZero = end === start + 1 && digits === 0;
      if (code >= ZERO && code <= NINE && !followsLeadingZero) {
        digits = digits * 10 + (code - ZERO);
        divisor *= 10;
      } else if (code === POINT && divisor === 0) {
        divisor = 1;
      } else {
        return undefined;
      }
      if (end - start === SHORT_NUMBER_LENGTH) return undefined;
    }
    this.at = end;
    this.tokenValue = divisor > 1 ? digits / divisor : digits;
    return 'T_NUMBER';
  }

  private readNumber(): string {
    const numeral = numeralAt(this.text, this.at);
    if (numeral === '' || (!this.settings.decodesInvalidNumbers && this.matches(INVALID_NUMBER)))
      return 'invalid number';
    this.at += numeral.length;
    this.tokenValue = numeralValue(numeral);
    return 'T_NUMBER';
  }

  /** Takes nothing unless the string is short and has no escapes. */
  private readShortString(): string | undefined {
    const start = this.at + 1;
    for (let end = start; end <= start + SHORT_TEXT_LENGTH; end++) {
      const code = this.codeAt(end);
      if (code === BACKSLASH || code === 0) break;
      if (code !== QUOTE) continue;
      this.tokenValue = this.text.slice(start, end);
      this.at = end + 1;
      return 'T_STRING';
    }
    return undefined;
  }

  private readString(): string {
    const { text } = this;
    const string = new TextBuilder();
    for (this.at++; ; ) {
      this.matches(PLAIN_TEXT);
      string.add(text.slice(this.at, PLAIN_TEXT.lastIndex));
      this.at = PLAIN_TEXT.lastIndex;
      if (text[this.at] === '"') break;
      const escaped = text[this.at] === '\\' ? this.readEscape() : undefined;
      if (escaped === undefined) return this.complainOfString();
      string.add(escaped);
    }
    this.at++;
    this.tokenValue = string.finish();
    return 'T_STRING';
  }

  private complainOfString(): string {
    this.tokenStart = this.at;
    if (this.text[this.at] !== '\\') return 'unexpected end of string';
    return this.text[this.at + 1] === 'u' ? 'invalid unicode escape code' : 'invalid escape code';
  }

  private readEscape(): string | undefined {
    const simple = ESCAPES.get(this.text[this.at + 1]);
    if (simple !== undefined) {
      this.at += 2;
      return simple;
    }
    const spelling = this.matches(UNICODE_ESCAPE) ? this.text.slice(this.at, UNICODE_ESCAPE.lastIndex) : undefined;
    if (spelling === undefined || spelling.includes('U')) return undefined;
    this.at += spelling.length;
    return encodeUtf8(JSON.parse(`"${spelling}"`));
  }
}
