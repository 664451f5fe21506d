/** Reads the arguments of FT.AGGREGATE that follow the query. */
import { lowerCaseAscii } from '../../bytes/slice.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import { type Arguments, badArguments } from '../arguments.ts';
import type { QueryOptions } from '../query/options.ts';

export interface SortKey {
  readonly name: string;
  readonly isDescending: boolean;
}

export interface Reduction {
  /** As it was written. */
  readonly reducer: string;
  readonly args: readonly string[];
  readonly alias: string;
}

/** SORTBY, LIMIT or both. */
export interface Arrangement {
  readonly kind: 'arrange';
  keys: readonly SortKey[];
  offset: number;
  count: number | undefined;
}

export type Step =
  | { readonly kind: 'load'; readonly identifier: string; readonly alias: string }
  | { readonly kind: 'load-all' }
  | { readonly kind: 'apply'; readonly expression: string; readonly alias: string }
  | { readonly kind: 'filter'; readonly expression: string }
  | { readonly kind: 'group'; readonly keys: readonly string[]; readonly reductions: readonly Reduction[] }
  | Arrangement;

export interface CursorOptions {
  count: number;
  maxIdleMs: number;
}

/** Each step is a call deeper on the stack. */
export const MAX_STEPS = 1024;
/** Of fields, keys and reducers in one clause. */
const MAX_LISTED = 4096;
const DEFAULT_CURSOR_COUNT = 1000;
const BAD_LOAD = badArguments('LOAD', 'Expected number of fields or `*`');
const BAD_LIMIT = new CommandError('LIMIT needs two numeric arguments');

export const withoutSign = (property: string) => (property.startsWith('@') ? property.slice(1) : property);

/** Each property is followed by ASC or DESC, or by neither. */
export function sortKeysOf(words: readonly string[]): SortKey[] {
  const keys: SortKey[] = [];
  for (const word of words) {
    const last = keys.at(-1);
    if (word.startsWith('@')) keys.push({ name: word.slice(1), isDescending: false });
    else if (last && /^(?:asc|desc)$/i.test(word)) keys[keys.length - 1] = { ...last, isDescending: /^d/i.test(word) };
    else throw new CommandError(`MISSING ASC or DESC after sort field (${word})`);
  }
  return keys;
}

export class Plan {
  readonly steps: Step[] = [];
  addsScores = false;
  hasContent = true;
  cursor: CursorOptions | undefined = undefined;
  /** The SORTBY or LIMIT since the last GROUPBY. As in Redis, a later LIMIT joins it even across other steps. */
  private arrangement: Arrangement | undefined = undefined;
  private isGrouped = false;
  private clauseCount = 0;

  /** `input` is just past the query. What belongs to any query goes to `options`. */
  constructor(
    private readonly input: Arguments,
    options: QueryOptions,
    private readonly maxResults: number,
  ) {
    const queryAt = input.at - 1;
    while (!input.isDone) {
      const { at } = input;
      if (options.read(input) || this.readClause(input.word())) continue;
      throw new CommandError(
        `Unknown argument \`${echoed(input.args.bytes(at))}\` at position ${at - queryAt} for <main>`,
      );
    }
  }

  private readClause(word: string): boolean {
    if (++this.clauseCount > MAX_STEPS) throw new CommandError(`An aggregation can have at most ${MAX_STEPS} steps`);
    if (word === 'load') this.readLoad();
    else if (word === 'apply') this.readApply();
    else if (word === 'filter') this.steps.push({ kind: 'filter', expression: this.input.text('FILTER') });
    else if (word === 'groupby') this.readGroup();
    else if (word === 'sortby') this.readSort();
    else if (word === 'limit') this.readLimit();
    else if (word === 'withcursor') this.readCursor();
    else if (word === 'addscores') this.addsScores = true;
    else if (word === 'nocontent') this.hasContent = false;
    else return false;
    return true;
  }

  private readList(subject: string): string[] {
    const words = this.input.list(subject);
    if (words.length > MAX_LISTED) throw badArguments(subject, `More than ${MAX_LISTED} arguments`);
    return words;
  }

  private readLoad(): void {
    if (this.isGrouped) throw new CommandError('LOAD cannot be applied after projectors or reducers');
    if (this.input.accept('*')) {
      this.steps.push({ kind: 'load-all' });
      return;
    }
    if (!this.input.isDone && !/^\d+$/.test(this.input.peekWord())) throw BAD_LOAD;
    const words = this.readList('LOAD');
    for (let at = 0; at < words.length; at++) {
      const identifier = withoutSign(words[at]);
      const hasAlias = words[at + 1]?.toLowerCase() === 'as';
      if (hasAlias) at += 2;
      if (at >= words.length) throw new CommandError('LOAD path AS name - must be accompanied with NAME');
      this.steps.push({ kind: 'load', identifier, alias: hasAlias ? words[at] : identifier });
    }
  }

  private readApply(): void {
    const expression = this.input.text('APPLY');
    this.steps.push({ kind: 'apply', expression, alias: this.readAlias() ?? expression });
  }

  private readAlias(): string | undefined {
    return this.input.accept('as') ? this.input.text(new CommandError('AS needs argument')) : undefined;
  }

  private readGroup(): void {
    const keys = this.readList('GROUPBY').map((key) => {
      if (key.startsWith('@')) return key.slice(1);
      throw badArguments('GROUPBY', `Unknown property \`${key}\`. Did you mean \`@${key}\`?`);
    });
    const reductions: Reduction[] = [];
    while (this.input.accept('reduce')) {
      const reducer = this.input.text('REDUCE');
      const args = this.readList(reducer);
      const alias = this.readAlias() ?? lowerCaseAscii(`__generated_alias${reducer}${args.map(withoutSign)}`);
      if (reductions.push({ reducer, args, alias }) > MAX_LISTED) throw badArguments('GROUPBY', 'Too many reducers');
    }
    this.steps.push({ kind: 'group', keys, reductions });
    this.isGrouped = true;
    this.arrangement = undefined;
  }

  private readSort(): void {
    if (this.arrangement?.keys.length) this.arrangement = undefined;
    const keys = sortKeysOf(this.readList('SORTBY'));
    const arrangement = this.arrange();
    arrangement.keys = keys;
    if (this.input.accept('max')) arrangement.count = this.input.count('MAX') || undefined;
  }

  private readLimit(): void {
    const { input, maxResults } = this;
    if (input.leftCount < 2) throw new CommandError('LIMIT requires two arguments');
    const [offset, count] = [input.count(BAD_LIMIT), input.count(BAD_LIMIT)];
    if (count === 0 && offset > 0) throw new CommandError('The `offset` of the LIMIT must be 0 when `num` is 0');
    if (count > maxResults) throw new CommandError(`LIMIT exceeds maximum of ${maxResults}`);
    Object.assign(this.arrange(), { offset, count });
  }

  private arrange(): Arrangement {
    if (this.arrangement === undefined) {
      this.arrangement = { kind: 'arrange', keys: [], offset: 0, count: undefined };
      this.steps.push(this.arrangement);
    }
    return this.arrangement;
  }

  private readCursor(): void {
    const { input } = this;
    this.cursor = { count: DEFAULT_CURSOR_COUNT, maxIdleMs: Number.POSITIVE_INFINITY };
    for (;;) {
      if (input.accept('count')) this.cursor.count = input.integer('COUNT', 1);
      else if (input.accept('maxidle')) this.cursor.maxIdleMs = input.integer('MAXIDLE', 1);
      else return;
    }
  }
}
