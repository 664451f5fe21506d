import type { Slice } from '../bytes/slice.ts';
import { type Args, toText } from '../core/command/args.ts';
import { CommandError } from '../core/command/errors.ts';
import { parseDouble } from '../numbers/double.ts';
import { parseInt64 } from '../numbers/int64.ts';

export enum Fault {
  Missing = 'Expected an argument, but none provided',
  Malformed = 'Could not convert argument to expected type',
  OutOfBounds = 'Value is outside acceptable bounds',
  Unknown = 'Unknown argument',
}

/** The name of the option that an argument belongs to, or the error for any fault of it. */
export type Subject = string | CommandError;

export function badArguments(subject: Subject, fault: Fault | string): CommandError {
  return typeof subject === 'string' ? new CommandError(`Bad arguments for ${subject}: ${fault}`) : subject;
}

/** Reads a command's arguments from left to right. */
export class Arguments {
  constructor(
    readonly args: Args,
    public at: number,
  ) {}

  get isDone(): boolean {
    return this.at >= this.args.count;
  }

  get leftCount(): number {
    return this.args.count - this.at;
  }

  /** The next argument in lower case, or '' at the end. */
  peekWord(): string {
    return this.isDone ? '' : this.args.word(this.at);
  }

  word(): string {
    const word = this.peekWord();
    this.at++;
    return word;
  }

  /** Takes the next argument if it is this word. */
  accept(lowerCaseWord: string): boolean {
    const isNext = this.args.is(this.at, lowerCaseWord);
    if (isNext) this.at++;
    return isNext;
  }

  bytes(subject: Subject): Slice {
    if (this.isDone) throw badArguments(subject, Fault.Missing);
    return this.args.bytes(this.at++);
  }

  text(subject: Subject): string {
    return toText(this.bytes(subject));
  }

  integer(subject: Subject, min: number, max = Number.POSITIVE_INFINITY): number {
    const value = parseInt64(this.bytes(subject));
    if (value === undefined) throw badArguments(subject, Fault.Malformed);
    if (value < min || value > max) throw badArguments(subject, Fault.OutOfBounds);
    return Number(value);
  }

  count(subject: Subject): number {
    return this.integer(subject, 0);
  }

  number(subject: Subject): number {
    const value = parseDouble(this.bytes(subject));
    if (value === undefined) throw badArguments(subject, Fault.Malformed);
    return value;
  }

  /** One of these words, in any case. */
  choice<Word extends string>(subject: Subject, words: readonly Word[]): Word {
    const given = this.bytes(subject);
    const word = words.find((candidate) => given.is(candidate.toLowerCase()));
    if (word === undefined) throw badArguments(subject, Fault.Unknown);
    return word;
  }

  /** A count, and then so many arguments. */
  slices(subject: Subject): Slice[] {
    const count = this.count(subject);
    if (count > this.leftCount) throw badArguments(subject, Fault.Missing);
    this.at += count;
    return this.args.range(this.at - count, this.at);
  }

  list(subject: Subject): string[] {
    return this.slices(subject).map(toText);
  }
}
