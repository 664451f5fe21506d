/**
 * Finds one field in the JSON object of an element's attributes, without parsing the others.
 *
 * Like Redis, it reads no further than that field and checks little on the way, so much that is not quite JSON is
 * matched all the same. Keys are compared as they are written, and the only escapes are \n, \r and \t: after any other
 * backslash, the character stands for itself.
 */
import { MAX_TEXT_BYTES, Slice } from '../../../bytes/slice.ts';
import { parseLenientDouble } from '../../../numbers/double.ts';
import type { FilterValue } from './values.ts';

const MAX_ARRAY_DEPTH = 1000;
const END = -1;
const [QUOTE, BACKSLASH, COLON, COMMA, POINT, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] =
  Buffer.from('"\\:,.{}[]');
const LITERALS: readonly [Slice, FilterValue][] = [
  [Slice.of('true'), 1],
  [Slice.of('false'), 0],
  [Slice.of('null'), null],
];
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

function setOf(characters: string): Uint8Array {
  const members = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) members[byte] = 1;
  return members;
}

const SPACES = setOf(' \t\n\v\f\r');
const NUMBER_BYTES = setOf('0123456789+-.eE');
const LITERAL_ENDS = setOf(' \t\n\v\f\r,]}');

export class FieldReader {
  private json = new Slice();
  private at = 0;
  private readonly part = new Slice();

  /** Undefined if the field is missing, damaged or an object. */
  read(json: Slice, name: Slice): FilterValue | undefined {
    this.json = json;
    this.at = 0;
    if (!this.skipMark(OPEN_OBJECT) || name.length === 0) return undefined;
    do {
      const key = this.peek() === QUOTE ? this.takeString() : undefined;
      if (key === undefined || !this.skipMark(COLON)) return undefined;
      if (key.equals(name)) return this.readValue(0);
    } while (this.skipValue() && this.skipMark(COMMA));
    return undefined;
  }

  private readValue(depth: number): FilterValue | undefined {
    const first = this.peek();
    if (first === OPEN_ARRAY) return depth < MAX_ARRAY_DEPTH ? this.readArray(depth) : undefined;
    if (NUMBER_BYTES[first] === 1) return first === POINT ? undefined : parseLenientDouble(this.takeNumber());
    if (first !== QUOTE) return this.takeLiteral();
    const bytes = this.takeString();
    if (bytes === undefined || bytes.length > MAX_TEXT_BYTES) return undefined;
    const text = bytes.toString();
    return text.includes('\\') ? text.replace(/\\(.)/gs, (_, escaped) => ESCAPES[escaped] ?? escaped) : text;
  }

  private readArray(depth: number): FilterValue | undefined {
    const elements: FilterValue[] = [];
    this.at++;
    if (this.skipMark(CLOSE_ARRAY)) return elements;
    do {
      const element = this.at > MAX_TEXT_BYTES ? undefined : this.readValue(depth + 1);
      if (element === undefined) return undefined;
      elements.push(element);
    } while (this.skipMark(COMMA));
    return this.skipMark(CLOSE_ARRAY) ? elements : undefined;
  }

  private skipValue(): boolean {
    const first = this.peek();
    if (first === QUOTE) return this.takeString() !== undefined;
    if (first === OPEN_OBJECT) return this.skipNested(OPEN_OBJECT, CLOSE_OBJECT);
    if (first === OPEN_ARRAY) return this.skipNested(OPEN_ARRAY, CLOSE_ARRAY);
    return this.takeNumber().length > 0 || this.takeLiteral() !== undefined;
  }

  private skipNested(open: number, close: number): boolean {
    let depth = 0;
    do {
      const byte = this.peek();
      if (byte === END) return false;
      if (byte === QUOTE) this.takeString();
      else this.at++;
      depth += Number(byte === open) - Number(byte === close);
    } while (depth > 0);
    return true;
  }

  /** What lies between the quotes, valid until the next part is taken. */
  private takeString(): Slice | undefined {
    const { json } = this;
    const start = this.at + 1;
    let at = start;
    while (at < json.length && json.at(at) !== QUOTE) at += json.at(at) === BACKSLASH ? 2 : 1;
    this.at = at + 1;
    return at < json.length ? this.part.set(json.region, json.start + start, at - start) : undefined;
  }

  private takeNumber(): Slice {
    const { json, at: start } = this;
    while (this.at < json.length && NUMBER_BYTES[json.at(this.at)] === 1) this.at++;
    return this.part.set(json.region, json.start + start, this.at - start);
  }

  private takeLiteral(): FilterValue | undefined {
    const { json, at } = this;
    for (const [word, value] of LITERALS) {
      const end = at + word.length;
      if (end > json.length || !this.part.set(json.region, json.start + at, word.length).equals(word)) continue;
      this.at = end;
      return end === json.length || LITERAL_ENDS[json.at(end)] === 1 ? value : undefined;
    }
    return undefined;
  }

  /** The next byte that is no space. */
  private peek(): number {
    const { json } = this;
    while (this.at < json.length && SPACES[json.at(this.at)] === 1) this.at++;
    return this.at < json.length ? json.at(this.at) : END;
  }

  private skipMark(mark: number): boolean {
    const isNext = this.peek() === mark;
    if (isNext) this.at++;
    return isNext;
  }
}
