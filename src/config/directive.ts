import { lowerCaseAscii, Slice } from '../bytes/slice.ts';
import { parseInt64 } from '../numbers/int64.ts';

/** A value or a directive that cannot be accepted. The message is shown to the user as it is. */
export class ConfigError extends Error {}

/** The values on each of a directive's lines. */
export type Rows = readonly (readonly string[])[];

/** What every row of the directive table states. */
export interface DirectiveRow<T> {
  readonly default: T;
  /** One or two sentences for the configuration reference. */
  readonly summary: string;
  readonly aliases?: readonly string[];
  /** Can be given only at start. */
  readonly immutable?: boolean;
  /** Can be changed at run time only where `enable-protected-configs` allows it. */
  readonly protected?: boolean;
  /** Holds a secret, which is kept out of logs, MONITOR and the slow log. */
  readonly sensitive?: boolean;
  /** CONFIG GET shows it only when asked for by its exact name. */
  readonly hidden?: boolean;
  /** In a file, several words count as one value, because an earlier release's CONFIG REWRITE wrote it so. */
  readonly mayLackQuotes?: boolean;
}

export interface Directive<T> extends DirectiveRow<T> {
  /** What it accepts, for the configuration reference. */
  readonly syntax: string;
  /** Takes several words. CONFIG SET gives them as one argument, which is split. */
  readonly takesWords?: boolean;
  /** May stand on a line with no value. */
  readonly mayBeBare?: boolean;
  /** Accepted for the sake of existing config files. The summary says why it does nothing. */
  readonly hasNoEffect?: boolean;
  /** Belongs to the config file alone: CONFIG neither shows nor sets it. */
  readonly fileOnly?: boolean;
  /** What one of its many lines is about. A rewritten line takes the place of the old one on the same subject. */
  subjectOf?(words: readonly string[]): string;
  /** Whether a line is something that the server remembers, so that what a rewrite wrote is newer than any option. */
  isMemory?(words: readonly string[]): boolean;
  /** Each line adds to the value of those before it, and an empty one clears it. */
  readonly addsUp?: boolean;
  /** The value in parts that can each stand on a line. */
  partsOf?(value: T): Rows;
  /** Throws ConfigError. `isRepeat` says that an earlier line of the same start-up already gave this directive. */
  parse(words: readonly string[], current: T, isRepeat: boolean): T;
  /** `words` are those that the value was parsed from; the default has none. */
  format(value: T, words: readonly string[]): string;
}

export const INT32_MAX = 2 ** 31 - 1;

type Bound = number | bigint;

interface Range {
  readonly min: Bound;
  readonly max: Bound;
}

function checkRange(value: Bound, { min, max }: Range): number {
  if (value < min || value > max) throw new ConfigError(`argument must be between ${min} and ${max} inclusive`);
  return Number(value);
}

export function boolean(row: DirectiveRow<boolean>): Directive<boolean> {
  return {
    ...row,
    syntax: 'yes | no',
    parse([word]) {
      const answer = lowerCaseAscii(word);
      if (answer !== 'yes' && answer !== 'no') throw new ConfigError("argument must be 'yes' or 'no'");
      return answer === 'yes';
    },
    format: (value) => (value ? 'yes' : 'no'),
  };
}

/** Past 2^53 the value is rounded, but CONFIG GET still shows what was given. */
export function integer(row: DirectiveRow<number> & Range): Directive<number> {
  return {
    ...row,
    syntax: 'integer',
    parse([word]) {
      const value = parseInt64(Slice.of(word));
      if (value === undefined) throw new ConfigError("argument couldn't be parsed into an integer");
      return checkRange(value, row);
    },
    format: (value, [word]) => word ?? String(value),
  };
}

export function octal(row: DirectiveRow<number> & Range): Directive<number> {
  return {
    ...row,
    syntax: 'octal',
    parse([word]) {
      if (!/^[0-7]+$/.test(word)) throw new ConfigError("argument couldn't be parsed as an octal number");
      const value = Number.parseInt(word, 8);
      if (value < row.min || value > row.max) {
        throw new ConfigError(`argument must be between ${row.min.toString(8)} and ${row.max.toString(8)} inclusive`);
      }
      return value;
    },
    format: (value) => value.toString(8),
  };
}

const UNIT_BYTES = new Map([
  ['', 1n],
  ['b', 1n],
  ['k', 1000n],
  ['kb', 1024n],
  ['m', 1000n ** 2n],
  ['mb', 1024n ** 2n],
  ['g', 1000n ** 3n],
  ['gb', 1024n ** 3n],
]);

/** Reads a size such as `512mb`, in bytes. As in Redis, no digits mean 0. */
export function parseSize(word: string): bigint | undefined {
  const match = /^(\d{0,20})([a-z]*)$/.exec(lowerCaseAscii(word));
  const unitBytes = match ? UNIT_BYTES.get(match[2]) : undefined;
  return match && unitBytes ? BigInt(match[1]) * unitBytes : undefined;
}

export function size(row: DirectiveRow<number> & Range): Directive<number> {
  return {
    ...row,
    syntax: 'size',
    parse([word]) {
      const bytes = parseSize(word);
      if (bytes === undefined) throw new ConfigError('argument must be a memory value');
      return checkRange(bytes, row);
    },
    format: (value, [word]) => String(word === undefined ? value : parseSize(word)),
  };
}

export function choice<const T extends string>(row: DirectiveRow<NoInfer<T>> & { of: readonly T[] }): Directive<T> {
  return {
    ...row,
    syntax: row.of.join(' | '),
    parse([word]) {
      const value = row.of.find((candidate) => candidate === lowerCaseAscii(word));
      if (!value) throw new ConfigError(`argument(s) must be one of the following: ${row.of.join(', ')}`);
      return value;
    },
    format: (value) => value,
  };
}

/** The value is latin1, a character a byte; pass a path through `decodeUtf8`. `check` throws ConfigError. */
export function text(row: DirectiveRow<string> & { check?(value: string): void }): Directive<string> {
  return {
    ...row,
    syntax: 'text',
    parse([word]) {
      row.check?.(word);
      return word;
    },
    format: (value) => value,
  };
}

/** A directive that may stand on many lines of the config file. Its value is the words of each. */
export function repeated(row: {
  summary: string;
  syntax: string;
  sensitive?: boolean;
  subjectOf?(words: readonly string[]): string;
  isMemory?(words: readonly string[]): boolean;
}): Directive<readonly string[][]> {
  return {
    ...row,
    default: [],
    takesWords: true,
    fileOnly: true,
    parse: (words, current) => [...current, [...words]],
    format: () => '',
  };
}
