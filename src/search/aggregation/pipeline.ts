/** Turns a plan's steps into stages, and settles what each name in them stands for. */
import { toText } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Random } from '../../numbers/random.ts';
import { compileExpression, type Expression } from '../expressions/compile.ts';
import type { QueryOptions } from '../query/options.ts';
import type { Allowance } from './allowance.ts';
import { Grouper } from './grouper.ts';
import type { Arrangement, Reduction, Step } from './plan.ts';
import { type DocumentProperties, Properties, required } from './properties.ts';
import { ReducerArguments } from './reducer-arguments.ts';
import { reducerFor } from './reducers.ts';
import type { Row } from './row.ts';
import { Filter, Pager, Projector, Sorter, type Stage } from './stages.ts';

/** How many rows SORTBY keeps when neither MAX nor LIMIT says. */
const DEFAULT_SORTED_COUNT = 10;

export class Pipeline {
  readonly stages: Stage[] = [];
  /** Of the rows that the last stage passes on. */
  properties: Properties;
  /** Where a document's row must hold the terms that it matched, if an expression asks for them. */
  matchedTermsSlot: number | undefined = undefined;
  /** One string for each parameter, however often it is used. */
  private readonly parameters = new Map<string, string>();

  constructor(
    private readonly documents: DocumentProperties,
    private readonly options: QueryOptions,
    private readonly allowance: Allowance,
    private readonly random: Random,
  ) {
    this.properties = documents;
  }

  add(step: Step): void {
    switch (step.kind) {
      case 'load':
        this.documents.load(step.identifier, step.alias);
        break;
      case 'load-all':
        this.documents.loadAll();
        break;
      case 'apply':
        this.append(new Projector(this.compile(step.expression), this.properties.define(step.alias)));
        break;
      case 'filter':
        this.append(new Filter(this.compile(step.expression)));
        break;
      case 'group':
        this.append(this.grouper(step.keys, step.reductions));
        break;
      case 'arrange':
        if (step.keys.length > 0 || step.count !== undefined) this.append(this.arranger(step));
    }
  }

  append(stage: Stage): void {
    const last = this.stages.at(-1);
    if (last) last.next = stage;
    this.stages.push(stage);
  }

  private compile(text: string): Expression<Row> {
    const { properties, allowance } = this;
    const expression = compileExpression<Row>(text, {
      property: (name) => required(properties.find(name), `Property \`${name}\` not loaded nor in pipeline`),
      parameter: (name) => this.parameter(name),
      matchedTerms: () => this.matchedTerms(),
      spend: allowance.spend,
    });
    return (row) => {
      allowance.spend(text.length);
      return allowance.gather(row, expression(row));
    };
  }

  private parameter(name: string): string | undefined {
    const value = this.options.parameters.get(name);
    if (value && !this.parameters.has(name)) this.parameters.set(name, toText(value));
    return this.parameters.get(name);
  }

  /** A group matched nothing. */
  private matchedTerms(): (row: Row) => readonly string[] {
    if (this.properties !== this.documents) return () => [];
    this.matchedTermsSlot ??= this.documents.newSlot();
    const slot = this.matchedTermsSlot;
    return (row) => row.slots[slot] as string[];
  }

  private grouper(names: readonly string[], reductions: readonly Reduction[]): Stage {
    const { properties, allowance, random } = this;
    const keys = names.map((name) => required(properties.findOrLoad(name), `No such property \`${name}\``));
    const reducers = reductions.map((one) => reducerFor(new ReducerArguments(one, properties, allowance, random)));
    this.properties = new Properties();
    for (const name of [...names, ...reductions.map(({ alias }) => alias)]) {
      if (this.properties.has(name)) throw new CommandError(`Property \`${name}\` specified more than once`);
      this.properties.define(name);
    }
    return new Grouper(keys, reducers, allowance);
  }

  private arranger({ keys, offset, count = DEFAULT_SORTED_COUNT }: Arrangement): Stage {
    const reads = keys.map(({ name }) =>
      required(this.properties.findOrLoad(name), `Property \`${name}\` not loaded nor in schema`),
    );
    if (keys.length === 0 || count === 0) return new Pager(offset, count);
    return new Sorter(
      reads,
      keys.map(({ isDescending }) => isDescending),
      offset,
      count,
      this.allowance,
    );
  }
}
