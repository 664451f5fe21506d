import { fstatSync, readSync } from 'node:fs';
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Args } from '../../core/command/args.ts';
import { MAX_STRING_BYTES } from '../../core/memory/ref.ts';
import { ASTERISK, CR, CRLF_BYTES, DOLLAR, LF, ZERO } from '../../protocol/resp.ts';

const WINDOW_BYTES = 256 * 1024;
const MAX_READ_BYTES = 2 ** 30;
const ANNOTATION = '#'.charCodeAt(0);
const MAX_DIGITS = 10;

export enum Found {
  Command,
  /** The file ends after a whole command. */
  End,
  /** It ends inside one, or in the zeros that a power loss can leave. */
  TornTail,
  Damage,
}

/** In place of a position in the window. */
const NEEDS_MORE = -1;
const DAMAGED = -2;

/** Reads the commands of an AOF file. It is stricter than a connection's parser, since a file can be damaged. */
export class CommandReader {
  /** Valid until the next call. */
  readonly args = new Args();
  readonly sizeBytes: number;
  private readonly window = new ByteBuffer();
  private at = 0;
  private number = 0;
  private damageAt = 0;

  /** `origin` is where the commands begin. */
  constructor(
    private readonly fd: number,
    private origin: number,
  ) {
    this.sizeBytes = fstatSync(fd).size;
  }

  /** Where the next command, or whatever stopped the reading, begins. */
  get offset(): number {
    return this.origin + this.at;
  }

  next(): Found {
    for (;;) {
      const isAnnotation = this.at < this.window.length && this.window.region.bytes[this.at] === ANNOTATION;
      const end = isAnnotation ? this.skipLine() : this.readCommand();
      if (end === DAMAGED) return this.isZeroFrom(this.origin + this.damageAt) ? Found.TornTail : Found.Damage;
      if (end === NEEDS_MORE) {
        if (!this.readMore()) return this.offset === this.sizeBytes ? Found.End : Found.TornTail;
      } else {
        this.at = end;
        if (!isAnnotation) return Found.Command;
      }
    }
  }

  private skipLine(): number {
    const lineEnd = this.window.region.bytes.subarray(0, this.window.length).indexOf(LF, this.at);
    return lineEnd < 0 ? NEEDS_MORE : lineEnd + 1;
  }

  private readCommand(): number {
    const { args } = this;
    let at = this.readNumberLine(this.at, ASTERISK);
    if (at < 0) return at;
    if (this.number === 0) return this.damage(this.at);
    args.reset();
    for (let left = this.number; left > 0; left--) {
      const start = this.readNumberLine(at, DOLLAR);
      if (start < 0) return start;
      if (this.number > MAX_STRING_BYTES) return this.damage(at);
      at = this.readLineEnd(start + this.number);
      if (at < 0) return at;
      args.push(this.window.region, start, this.number);
    }
    return at;
  }

  private readNumberLine(start: number, type: number): number {
    const { length, region } = this.window;
    if (start >= length) return NEEDS_MORE;
    if (region.bytes[start] !== type) return this.damage(start);
    let number = 0;
    let at = start + 1;
    for (; at < length && at <= start + MAX_DIGITS; at++) {
      const digit = region.bytes[at] - ZERO;
      if (digit < 0 || digit > 9) break;
      number = number * 10 + digit;
    }
    this.number = number;
    return at === start + 1 && at < length ? this.damage(at) : this.readLineEnd(at);
  }

  private readLineEnd(at: number): number {
    const { length, region } = this.window;
    if (at < length && region.bytes[at] !== CR) return this.damage(at);
    if (at + CRLF_BYTES > length) return NEEDS_MORE;
    return region.bytes[at + 1] === LF ? at + CRLF_BYTES : this.damage(at + 1);
  }

  private damage(at: number): number {
    this.damageAt = at;
    return DAMAGED;
  }

  /** The window at least doubles for a command that does not fit, so parsing that again and again stays linear. */
  private readMore(): boolean {
    const { window, at } = this;
    const readFrom = this.origin + window.length;
    const keptBytes = window.length - at;
    const wantedBytes = Math.min(Math.max(keptBytes, WINDOW_BYTES), MAX_READ_BYTES, this.sizeBytes - readFrom);
    if (wantedBytes <= 0) return false;
    window.region.bytes.copyWithin(0, at, window.length);
    window.length = keptBytes;
    window.reserve(wantedBytes, 0);
    this.origin += at;
    this.at = 0;
    window.length += readSync(this.fd, window.region.bytes, keptBytes, wantedBytes, readFrom);
    return window.length > keptBytes;
  }

  private isZeroFrom(offset: number): boolean {
    for (const piece of readPieces(this.fd, offset)) if (piece.some((byte) => byte !== 0)) return false;
    return true;
  }
}

/** The rest of a file. Each piece is valid until the next. */
export function* readPieces(fd: number, offset: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  for (let at = offset, length = 1; length > 0; at += length) {
    length = readSync(fd, buffer, 0, buffer.length, at);
    yield buffer.subarray(0, length);
  }
}
