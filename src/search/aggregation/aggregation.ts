/**
 * One FT.AGGREGATE, whose result is read a page at a time.
 *
 * Matches are pushed through the stages until the page is full. Unless a stage holds rows back, as GROUPBY and SORTBY
 * do, a cursor therefore keeps no rows between reads, and each row shows its document as it is at the time of the read.
 */
import type { Random } from '../../numbers/random.ts';
import type { Value } from '../expressions/values.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { formatOf, type QueryOptions } from '../query/options.ts';
import { END, type Query } from '../query/query.ts';
import { Allowance } from './allowance.ts';
import { Matches } from './matches.ts';
import { Output } from './output.ts';
import { Pipeline } from './pipeline.ts';
import type { Plan } from './plan.ts';
import { DocumentProperties } from './properties.ts';
import type { Page } from './replies.ts';
import { Row } from './row.ts';
import { Pager, Projector, Sorter, type Stage } from './stages.ts';

export class Aggregation {
  readonly allowance: Allowance;
  private readonly matches: Matches;
  private readonly pipeline: Pipeline;
  private readonly output: Output;
  /** What only the query knows of its current document, by the slot that it goes to. */
  private readonly facts: { readonly slot: number; read(): Value | undefined }[] = [];
  private isFinished = false;

  /** `text` is the query. Throws a CommandError, as `read` may. */
  constructor(
    readonly index: SearchIndex,
    text: string,
    private readonly options: QueryOptions,
    plan: Plan,
    host: { readonly random: Random; readonly spareBytes: number },
  ) {
    this.matches = new Matches(index, text, options);
    this.allowance = new Allowance(host.spareBytes, (work) => this.query.deadline.spend(work));
    const documents = new DocumentProperties(index, formatOf(options), this.allowance);
    for (const name of this.query.distanceNames) {
      this.facts.push({ slot: documents.define(name), read: () => this.query.distance(name) });
    }
    if (plan.addsScores) {
      const unit = this.query.findScoreUnit();
      this.facts.push({ slot: documents.define('__score'), read: () => this.query.score() / unit });
    }
    this.pipeline = new Pipeline(documents, options, this.allowance, host.random);
    for (const step of plan.steps) this.pipeline.add(step);
    const { matchedTermsSlot: slot, properties } = this.pipeline;
    if (slot !== undefined) this.facts.push({ slot, read: () => this.query.matchedTerms() });
    this.output = new Output(plan.hasContent ? properties : undefined, this.allowance);
    this.pipeline.append(this.output);
  }

  /** That of the latest read. */
  get query(): Query {
    return this.matches.query;
  }

  get stages(): readonly Stage[] {
    return this.pipeline.stages;
  }

  get hasMore(): boolean {
    return !this.isFinished || this.output.waitingCount > 0;
  }

  /** Must come before a read in a later command. */
  resume(): void {
    if (!this.isFinished) this.matches.resume();
  }

  read(count = Number.POSITIVE_INFINITY): Page {
    const { matches, query, output, options } = this;
    // KNN is one choice among all the documents, which a later read would have to make anew.
    const wantedCount = query.root.kind === 'nearest' ? Number.POSITIVE_INFINITY : count;
    while (!this.isFinished && output.waitingCount < wantedCount) {
      const id = matches.next();
      if (id === END || !this.feed(id)) this.finish();
    }
    const rows = output.takeRows(count);
    return { rows, totalCount: this.totalCount, isExpanded: options.isExpanded, warnings: query.warnings };
  }

  private get totalCount(): number {
    const last = this.stages.findLast((stage) => stage !== this.output && !(stage instanceof Projector));
    return (last instanceof Sorter || last instanceof Pager ? last : this.output).rowCount;
  }

  private feed(id: number): boolean {
    const row = new Row(id, this.index.contents.documents.stamps.get(id));
    for (const { slot, read } of this.facts) row.slots[slot] = read();
    return this.stages[0].push(row);
  }

  private finish(): void {
    for (const stage of this.stages) stage.finish();
    this.isFinished = true;
  }
}
