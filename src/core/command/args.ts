import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import { MAX_TEXT_BYTES, Slice } from '../../bytes/slice.ts';
import { parseDouble } from '../../numbers/double.ts';
import { formatInt64, type Int64, isBelowInt64, parseInt64 } from '../../numbers/int64.ts';
import {
  type CommandError,
  MUST_BE_POSITIVE,
  NOT_A_FLOAT,
  NOT_AN_INTEGER,
  outOfRange,
  TEXT_TOO_LONG,
} from './errors.ts';

/** Bytes, latin1 text, or an integer that stands for its decimal text. */
export type Argument = Slice | string | Int64;

const KEPT_SLICES = 256;
/** Longer than the name of any command, option or directive. */
const MAX_WORD_BYTES = 1024;

/** For names that the server keeps. Call it before changing anything or starting a reply. */
export function checkNames(names: readonly Slice[]): void {
  for (const { length } of names) if (length > MAX_TEXT_BYTES) throw TEXT_TOO_LONG;
}

/** A client's bytes as latin1. Too many are an error, so call this before changing anything or starting a reply. */
export function toText(bytes: Slice): string {
  if (bytes.length > MAX_TEXT_BYTES) throw TEXT_TOO_LONG;
  return bytes.toString();
}

export function toSlice(argument: Argument): Slice {
  if (typeof argument === 'object') return argument;
  return typeof argument === 'string' ? Slice.of(argument) : formatInt64(argument);
}

/** The arguments of a command, with its name at index 0. They are valid until the command returns. */
export class Args {
  count = 0;
  private slices: Slice[] = [];

  /** Slices among the arguments are borrowed. */
  static of(parts: readonly Argument[]): Args {
    const args = new Args();
    // A list from `map` may be of another kind than one that grew, and every handler would then have to check which.
    for (const part of parts) args.slices.push(toSlice(part));
    args.count = parts.length;
    return args;
  }

  bytes(index: number): Slice {
    return this.slices[index];
  }

  /** The arguments from `from` up to but excluding `to`. */
  range(from: number, to = this.count): Slice[] {
    // For the usual few, this takes a third of the time of `slice`. A list that grows starts with room for 17.
    if (to === from + 1) return [this.slices[from]];
    const range: Slice[] = [];
    for (let at = from; at < to; at++) range.push(this.slices[at]);
    return range;
  }

  /** As latin1. It can throw, as `toText` does. */
  text(index: number): string {
    return toText(this.slices[index]);
  }

  /** The arguments from `from` on, as `text` gives them. */
  texts(from: number): string[] {
    return this.range(from).map(toText);
  }

  /** For looking up a keyword: as latin1, with ASCII letters in lower case, and cut short if it cannot be one. */
  word(index: number): string {
    return this.slices[index].head(MAX_WORD_BYTES).toLowerCase();
  }

  is(index: number, lowerCaseWord: string): boolean {
    return index < this.count && this.slices[index].is(lowerCaseWord);
  }

  /** The one of these lower-case words that an argument is, if any. */
  among<Word extends string>(index: number, words: readonly Word[]): Word | undefined {
    for (let at = 0; at < words.length; at++) if (this.is(index, words[at])) return words[at];
    return undefined;
  }

  int64(index: number, error: CommandError = NOT_AN_INTEGER): Int64 {
    const value = parseInt64(this.slices[index]);
    if (value === undefined) throw error;
    return value;
  }

  /** A 64-bit integer as a number. That rounds it past 2^53, which suits an index or a count. */
  integer(index: number, error?: CommandError): number {
    return Number(this.int64(index, error));
  }

  /** `error`, if given, serves both for what is no integer and for what is out of range. */
  integerBetween(index: number, min: Int64, max: Int64, error?: CommandError): number {
    const value = this.int64(index, error);
    if (isBelowInt64(value, min) || isBelowInt64(max, value)) throw error ?? outOfRange(min, max);
    return Number(value);
  }

  /** An integer of 0 or more. */
  natural(index: number, error = MUST_BE_POSITIVE): number {
    const value = this.integer(index, error);
    if (value < 0) throw error;
    return value;
  }

  double(index: number, error: CommandError = NOT_A_FLOAT): number {
    const value = parseDouble(this.slices[index]);
    if (value === undefined) throw error;
    return value;
  }

  /** Arguments that outlive the command. */
  copy(): Args {
    const copy = new Args();
    for (; copy.count < this.count; copy.count++) copy.slices.push(this.slices[copy.count].copy());
    return copy;
  }

  /** Moves the bytes into memory of their own, while every Slice handed out stays valid. */
  detach(): void {
    for (const slice of this.range(0)) {
      const { region, start, length } = slice.copy();
      slice.set(region, start, length);
    }
  }

  /** Starts a new command, to be filled by `push`. The Slices of the last one are used again. */
  reset(): void {
    this.count = 0;
  }

  push(region: Region, start: number, length: number): void {
    if (this.count === this.slices.length) this.slices.push(new Slice());
    this.slices[this.count++].set(region, start, length);
  }

  /** Starts a new command of so many arguments. The caller sets the first `count` of the Slices that this returns. */
  resize(count: number): readonly Slice[] {
    const { slices } = this;
    while (slices.length < count) slices.push(new Slice());
    this.count = count;
    return slices;
  }

  /** Lets go of the memory of earlier commands. */
  clear(): void {
    this.count = 0;
    if (this.slices.length > KEPT_SLICES) this.slices = [];
    for (const slice of this.slices) slice.set(EMPTY_REGION, 0, 0);
  }
}
