import type { Slice } from '../../bytes/slice.ts';
import type { Args } from './args.ts';
import { type CommandError, SYNTAX_ERROR } from './errors.ts';

export interface OptionRules {
  /** Two different options that share a group conflict. */
  readonly groups?: readonly string[];
  /** Giving it twice is a conflict. Otherwise the last one counts. */
  readonly once?: boolean;
  /** Its value is a count, which `read` must check, of items that follow. Each is so many arguments. */
  readonly listWidth?: number;
}

export interface Option<T> extends OptionRules {
  /** How many arguments follow its name. */
  readonly valueCount: number;
  /** `at` is the index of the first of them, and `earlier` what an earlier occurrence gave. */
  read(args: Args, at: number, earlier: T | undefined): T;
}

/** An option with no value, such as `NX`. */
export function flag(rules: OptionRules = {}): Option<true> {
  return { ...rules, valueCount: 0, read: () => true };
}

/** An option whose value is checked as soon as it is met, so that errors come in the order of the arguments. */
export function parsed<T>(read: Option<T>['read'], rules: OptionRules & { valueCount?: number } = {}): Option<T> {
  return { valueCount: 1, ...rules, read };
}

/** An option whose one value is left as it is. */
export function bytes(rules: OptionRules = {}): Option<Slice> {
  return parsed((args, at) => args.bytes(at), rules);
}

/** An option that gives the index of its one value, for a command that checks the value only after all options. */
export function position(rules: OptionRules = {}): Option<number> {
  return parsed((_, at) => at, rules);
}

export interface OptionErrors {
  /** For an unknown option, or one that lacks its values. By default a syntax error. */
  unknown?(args: Args, at: number): CommandError;
  /** By default a syntax error. */
  conflict?(name: string, earlierName: string): CommandError;
}

type OptionTable = Record<string, Option<unknown>>;
export type Found<Table> = { readonly [Name in keyof Table]?: Table[Name] extends Option<infer T> ? T : never };

interface Row {
  readonly name: string;
  readonly option: Option<unknown>;
  readonly rivals: Row[];
  /** Whether the latest reading met it. */
  isGiven: boolean;
  value: unknown;
}

function conflicts(row: Row, other: Row): boolean | undefined {
  return other === row ? row.option.once : other.option.groups?.some((group) => row.option.groups?.includes(group));
}

/**
 * Reads a command's optional arguments. The table's keys are the names of the options, in lower case.
 *
 * What was found is valid until the next reading. It is one object with every name in it, undefined unless given, so
 * that a handler sees a single shape whatever its clients send.
 */
export class Options<Table extends OptionTable> {
  /** The index of the first argument that the latest `readLeading` did not take. */
  end = 0;
  private readonly rows: Row[];
  private readonly found: Found<Table>;
  private readonly given: Row[] = [];

  constructor(
    table: Table,
    private readonly errors: OptionErrors = {},
  ) {
    this.rows = Object.entries(table).map(([name, option]) => ({
      name,
      option,
      rivals: [],
      isGiven: false,
      value: undefined,
    }));
    for (const row of this.rows) row.rivals.push(...this.rows.filter((other) => conflicts(row, other)));
    // V8 inlines getters, and has no quick way to store under a name that varies. The prototype keeps the shape its own.
    const getters = this.rows.map((row) => [row.name, { get: () => row.value, enumerable: true }]);
    this.found = Object.create({}, Object.fromEntries(getters));
  }

  /** Reads the arguments from `from` up to `to`, all of which must be options. */
  read(args: Args, from: number, to = args.count): Found<Table> {
    const found = this.readLeading(args, from, to);
    if (this.end < to) throw this.errors.unknown?.(args, this.end) ?? SYNTAX_ERROR;
    return found;
  }

  /** Reads options up to the first argument that is none, and leaves that one's index in `end`. */
  readLeading(args: Args, from: number, to = args.count): Found<Table> {
    const { given } = this;
    for (let row = given.pop(); row !== undefined; row = given.pop()) {
      row.isGiven = false;
      row.value = undefined;
    }
    let at = from;
    while (at < to) {
      const row = this.rowFor(args.bytes(at));
      if (row === undefined || at + row.option.valueCount >= to) break;
      const { name, option, isGiven } = row;
      const rival = given.length === 0 ? undefined : row.rivals.find((other) => other.isGiven);
      if (rival !== undefined) throw this.errors.conflict?.(name, rival.name) ?? SYNTAX_ERROR;
      row.value = option.read(args, at + 1, row.value);
      if (!isGiven) given.push(row);
      row.isGiven = true;
      at += 1 + option.valueCount + (option.listWidth ? option.listWidth * args.integer(at + 1) : 0);
    }
    this.end = at;
    return this.found;
  }

  private rowFor(word: Slice): Row | undefined {
    for (const row of this.rows) if (word.is(row.name)) return row;
    return undefined;
  }
}
