/** The arguments of FT.SEARCH. */
import { CommandError, echoed } from '../../core/command/errors.ts';
import type { Arguments } from '../arguments.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import { circleOf, rangeOf } from '../query/clauses.ts';
import { numberIn } from '../query/operands.ts';
import { QueryOptions } from '../query/options.ts';
import type { Bound, QueryNode } from '../query/syntax.ts';
import type { Field, FieldType } from '../schema/definition.ts';
import { DEFAULT_SUMMARY, DEFAULT_TAGS, type Summary, type Tags } from '../text/highlighting.ts';

const FLAGS = ['nocontent', 'withscores', 'withpayloads', 'withsortkeys', 'explainscore'] as const;
const BAD_LIMIT = new CommandError('LIMIT needs two numeric arguments');

export interface Returned {
  readonly identifier: string;
  readonly name: string;
}

/** Without names, it is for every text field. */
export interface Marking<Style> {
  readonly names: readonly string[] | undefined;
  readonly style: Style;
}

function readBound(input: Arguments, end: string): Bound {
  const text = input.text('FILTER');
  const isOpen = text.startsWith('(');
  const value = numberIn(isOpen ? text.slice(1) : text);
  if (value === undefined) throw new CommandError(`Bad ${end} range: ${text}`);
  return { value, isOpen };
}

export class SearchRequest {
  readonly options: QueryOptions;
  readonly flags = new Set<(typeof FLAGS)[number]>();
  offset = 0;
  count = 10;
  order: { readonly name: string; readonly isDescending: boolean } | undefined = undefined;
  /** Undefined for the whole document. */
  returned: Returned[] | undefined = undefined;
  highlight: Marking<Tags> | undefined = undefined;
  summary: Marking<Summary> | undefined = undefined;

  /** Reads all that follows the query. */
  constructor(
    private readonly input: Arguments,
    search: Search,
    private readonly index: SearchIndex,
  ) {
    const queryAt = input.at - 1;
    this.options = new QueryOptions(search);
    while (!input.isDone) {
      if (this.options.read(input) || this.readOption(input.word())) continue;
      const at = input.at - 1;
      throw new CommandError(
        `Unknown argument \`${echoed(input.args.bytes(at))}\` at position ${at - queryAt} for <main>`,
      );
    }
    if (this.returned?.length === 0) this.flags.add('nocontent');
    if (this.flags.has('explainscore') && !this.flags.has('withscores')) {
      throw new CommandError('EXPLAINSCORE must be accompanied with WITHSCORES');
    }
    if (this.highlight || this.summary) this.checkMarkable();
  }

  private readOption(word: string): boolean {
    const flag = FLAGS.find((candidate) => candidate === word);
    if (flag) this.flags.add(flag);
    else if (word === 'limit') this.readLimit();
    else if (word === 'sortby') this.readOrder();
    else if (word === 'return') this.readReturned();
    else if (word === 'highlight') this.readHighlight();
    else if (word === 'summarize') this.readSummary();
    else if (word === 'filter') this.readRange();
    else if (word === 'geofilter') this.readCircle();
    else return false;
    return true;
  }

  private readLimit(): void {
    const { input } = this;
    if (input.leftCount < 2) throw new CommandError('LIMIT requires two arguments');
    this.offset = input.count(BAD_LIMIT);
    this.count = input.count(BAD_LIMIT);
    const max = this.options.config.get('search-max-search-results');
    if (this.count === 0 && this.offset > 0)
      throw new CommandError('The `offset` of the LIMIT must be 0 when `num` is 0');
    if (max >= 0 && this.count > max) throw new CommandError(`LIMIT exceeds maximum of ${max}`);
    if (max >= 0 && this.offset > max) throw new CommandError(`OFFSET exceeds maximum of ${max}`);
  }

  private readOrder(): void {
    const { input } = this;
    if (this.order) throw new CommandError('Multiple SORTBY steps are not allowed');
    const name = input.text(new CommandError('Bad SORTBY arguments')).replace(/^@/, '');
    this.order = { name, isDescending: !input.accept('asc') && input.accept('desc') };
  }

  private readReturned(): void {
    const words = this.input.list('RETURN');
    this.returned ??= [];
    for (let at = 0; at < words.length; at++) {
      const identifier = words[at];
      const isRenamed = words[at + 1]?.toLowerCase() === 'as';
      if (isRenamed) at += 2;
      if (at >= words.length) throw new CommandError('RETURN path AS name - must be accompanied with NAME');
      this.returned.push({ identifier, name: words[at] });
    }
  }

  private readNames(subject: string): string[] | undefined {
    const names = this.input.accept('fields') ? this.input.list(subject) : [];
    const unknown = names.find((name) => !this.index.fieldNamed(name));
    if (unknown !== undefined) throw new CommandError(`Property \`${unknown}\` is not in schema`);
    return names.length > 0 ? names : undefined;
  }

  private readHighlight(): void {
    const { input } = this;
    const names = this.readNames('HIGHLIGHT');
    const style = input.accept('tags')
      ? { open: input.text('HIGHLIGHT'), close: input.text('HIGHLIGHT') }
      : DEFAULT_TAGS;
    this.highlight = { names, style };
  }

  private readSummary(): void {
    const { input } = this;
    const names = this.readNames('SUMMARIZE');
    const style = { ...DEFAULT_SUMMARY };
    for (;;) {
      if (input.accept('frags')) style.fragmentCount = input.count('SUMMARIZE');
      else if (input.accept('len')) style.contextWords = input.count('SUMMARIZE');
      else if (input.accept('separator')) style.separator = input.text('SUMMARIZE');
      else break;
    }
    this.summary = { names, style };
  }

  private checkMarkable(): void {
    const { keyType, options } = this.index.definition;
    if (keyType === 'JSON') throw new CommandError('HIGHLIGHT/SUMMARIZE is not supported with JSON indexes');
    if (options.has('NOHL')) {
      throw new CommandError('Cannot use HIGHLIGHT/SUMMARIZE because NOOFSETS was specified at index level');
    }
  }

  private addFilter(name: string, type: FieldType, nodeFor: (field: Field) => QueryNode): void {
    const field = this.index.fieldNamed(name);
    this.options.filters.push(field?.type === type ? nodeFor(field) : { kind: 'nothing' });
  }

  private readRange(): void {
    const { input } = this;
    if (input.leftCount < 3) throw new CommandError('FILTER requires 3 arguments');
    const [name, min, max] = [input.text('FILTER'), readBound(input, 'lower'), readBound(input, 'upper')];
    this.addFilter(name, 'NUMERIC', (field) => rangeOf(field, min, max));
  }

  private readCircle(): void {
    const { input } = this;
    if (input.leftCount < 5) throw new CommandError('GEOFILTER requires 5 arguments');
    const name = input.text('GEOFILTER');
    const center = { longitude: input.number('<lon>'), latitude: input.number('<lat>') };
    const [radius, unit] = [input.number('<radius>'), input.text('GEOFILTER')];
    this.addFilter(name, 'GEO', (field) => circleOf(field, center, radius, unit));
  }
}
