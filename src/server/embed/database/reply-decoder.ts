/** Turns RESP3 into JavaScript values, however it is cut into pieces. It trusts its input, which is our server's. */
import {
  ASTERISK,
  COLON,
  CR,
  CRLF_BYTES,
  DOLLAR,
  EQUALS,
  GREATER_THAN,
  OPEN_PARENTHESIS,
  PERCENT,
  PLUS,
  TILDE,
  VERTICAL_BAR,
  ZERO,
} from '../../../protocol/resp.ts';

const codeOf = (character: string): number => character.charCodeAt(0);
const MINUS = codeOf('-');
const COMMA = codeOf(',');
const HASH = codeOf('#');
const LOWER_T = codeOf('t');
const UPPER_O = codeOf('O');
const UPPER_K = codeOf('K');
/** Such as `txt:`, at the start of a verbatim string. */
const FORMAT_BYTES = 4;
/** A number holds any integer of so many characters exactly. */
const SAFE_DIGITS = 15;

/** An error reply. Its `code` is its first word, such as `WRONGTYPE`. */
export class ReplyError extends Error {
  override readonly name = 'ReplyError';
  readonly code: string;

  constructor(message: string) {
    super(message);
    this.code = message.split(' ', 1)[0];
  }
}

export interface ReplyListener {
  /** Whether the strings of the next reply are wanted as Buffers. */
  readonly wantsBytes: boolean;
  replied(value: unknown): void;
  pushed(items: unknown[]): void;
}

interface Aggregate {
  readonly type: number;
  readonly length: number;
  readonly items: unknown[];
}

function readInteger(bytes: Buffer, start: number, end: number): number {
  const isNegative = bytes[start] === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) value = value * 10 + (bytes[at] - ZERO);
  return isNegative ? -value : value;
}

function readLongInteger(text: string): number | bigint {
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

/** Keys are the users' text, so `__proto__` must be a key like any other. */
function toObject(items: readonly unknown[]): object {
  const object: Record<string, unknown> = {};
  for (let index = 0; index < items.length; index += 2) {
    const [key, value] = [`${items[index]}`, items[index + 1]];
    if (key !== '__proto__') object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return object;
}

function toPairs(items: readonly unknown[]): unknown[][] {
  return Array.from({ length: items.length / 2 }, (_, index) => items.slice(2 * index, 2 * index + 2));
}

export class ReplyDecoder {
  /** Those that have begun and not ended, the innermost last. */
  private readonly aggregates: Aggregate[] = [];
  /** What has come of a line or a string that is not whole, and how much more it needs at least. */
  private pieces: Buffer[] = [];
  private missingBytes = 0;
  /** A string of the current reply was longer than JavaScript allows. */
  private overflow: Error | undefined;

  constructor(private readonly listener: ReplyListener) {}

  /** The bytes are not used after this returns. */
  feed(bytes: Buffer, start: number, end: number): void {
    if (this.pieces.length === 0) {
      this.decode(bytes, start, end);
      return;
    }
    this.pieces.push(Buffer.from(bytes.subarray(start, end)));
    this.missingBytes -= end - start;
    if (this.missingBytes > 0) return;
    const whole = Buffer.concat(this.pieces);
    this.pieces = [];
    this.decode(whole, 0, whole.length);
  }

  private decode(bytes: Buffer, start: number, end: number): void {
    for (let at = start; at < end; ) {
      const type = bytes[at];
      let lineEnd = at + 1;
      while (lineEnd < end && bytes[lineEnd] !== CR) lineEnd++;
      const bodyStart = lineEnd + CRLF_BYTES;
      const length =
        bodyStart <= end && (type === DOLLAR || type === EQUALS) ? readInteger(bytes, at + 1, lineEnd) : -1;
      const next = length < 0 ? bodyStart : bodyStart + length + CRLF_BYTES;
      if (next > end) {
        this.pieces.push(Buffer.from(bytes.subarray(at, end)));
        this.missingBytes = length < 0 ? 1 : next - end;
        return;
      }
      if (length < 0) this.takeLine(type, bytes, at + 1, lineEnd);
      else this.add(this.stringAt(bytes, type === EQUALS ? bodyStart + FORMAT_BYTES : bodyStart, bodyStart + length));
      at = next;
    }
  }

  private stringAt(bytes: Buffer, start: number, end: number): unknown {
    if (this.listener.wantsBytes) return Buffer.from(bytes.subarray(start, end));
    try {
      return bytes.toString('utf8', start, end);
    } catch {
      this.overflow = new RangeError(`A reply of ${end - start} bytes is too long for a string. Use callBuffer()`);
      return null;
    }
  }

  private takeLine(type: number, bytes: Buffer, start: number, end: number): void {
    const isAggregate = type === ASTERISK || type === TILDE || type === GREATER_THAN;
    const isMap = type === PERCENT || type === VERTICAL_BAR;
    if (!isAggregate && !isMap) {
      this.add(valueOfLine(type, bytes, start, end));
      return;
    }
    const length = readInteger(bytes, start, end) * (isMap ? 2 : 1);
    if (length > 0) this.aggregates.push({ type, length, items: [] });
    else if (type !== VERTICAL_BAR) this.add(length < 0 ? null : this.valueOf(type, []));
  }

  private valueOf(type: number, items: unknown[]): unknown {
    if (type !== PERCENT) return items;
    return this.listener.wantsBytes ? toPairs(items) : toObject(items);
  }

  private add(element: unknown): void {
    const { aggregates } = this;
    let value = element;
    while (aggregates.length > 0) {
      const { type, length, items } = aggregates[aggregates.length - 1];
      if (items.push(value) < length) return;
      aggregates.pop();
      // An attribute is a remark on the reply that follows it.
      if (type === VERTICAL_BAR) return;
      if (type === GREATER_THAN && aggregates.length === 0) {
        this.listener.pushed(items);
        return;
      }
      value = this.valueOf(type, items);
    }
    const { overflow } = this;
    this.overflow = undefined;
    this.listener.replied(overflow ?? value);
  }
}

function valueOfLine(type: number, bytes: Buffer, start: number, end: number): unknown {
  switch (type) {
    case PLUS:
      if (end - start === 2 && bytes[start] === UPPER_O && bytes[start + 1] === UPPER_K) return 'OK';
      return bytes.toString('utf8', start, end);
    case COLON:
      return end - start <= SAFE_DIGITS
        ? readInteger(bytes, start, end)
        : readLongInteger(bytes.toString('latin1', start, end));
    case MINUS:
      return new ReplyError(bytes.toString('utf8', start, end));
    case COMMA:
      return Number(bytes.toString('latin1', start, end).replace('inf', 'Infinity'));
    case HASH:
      return bytes[start] === LOWER_T;
    case OPEN_PARENTHESIS: {
      // A script can give any text as a big number.
      const text = bytes.toString('utf8', start, end);
      return /^-?\d+$/.test(text) ? BigInt(text) : text;
    }
    default:
      return null;
  }
}
