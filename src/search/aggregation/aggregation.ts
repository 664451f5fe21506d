/**
 * One FT.AGGREGATE, whose result is read a page at a time.
 *
 * Matches are pushed through the stages until the page is full. Unless a stage holds rows back, as GROUPBY and SORTBY
 * do, a cursor therefore keeps no rows between reads. It keeps the id of the last match, and the next read asks the index
 * again from there. A document keeps its id for as long as it exists. So one that matches throughout comes exactly once,
 * and every row shows its document as it is at the time of the read.
 */
import type { Random } from '../../numbers/random.ts';
import type { Value } from '../expressions/values.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { formatOf, type QueryOptions } from '../query/options.ts';
import { END, Query } from '../query/query.ts';
import { Allowance, sizeOfAll } from './allowance.ts';
import { Pipeline } from './pipeline.ts';
import type { Plan } from './plan.ts';
import { DocumentProperties, type Properties, type Shown } from './properties.ts';
import type { Page } from './replies.ts';
import { Row } from './row.ts';
import { Pager, Projector, Sorter, Stage } from './stages.ts';

/** The last stage, which keeps the rows as the reply will have them until they are taken. */
class Output extends Stage {
  readonly name = 'Loader';
  private rows: Shown[] = [];
  private takenCount = 0;

  /** Without `properties`, rows have no content. */
  constructor(
    private readonly properties: Properties | undefined,
    private readonly allowance: Allowance,
  ) {
    super();
  }

  get waitingCount(): number {
    return this.rows.length - this.takenCount;
  }

  takeRows(count: number): Shown[] {
    const rows = this.rows.slice(this.takenCount, this.takenCount + count);
    this.takenCount += rows.length;
    if (this.waitingCount > 0) return rows;
    for (const row of this.rows) this.allowance.keep(-sizeOfAll(row));
    this.rows = [];
    this.takenCount = 0;
    return rows;
  }

  protected take(row: Row): boolean {
    const shown = this.properties?.show(row) ?? [];
    const sizeBytes = sizeOfAll(shown);
    this.allowance.keep(sizeBytes);
    this.allowance.spend(sizeBytes >> 3);
    this.rows.push(shown);
    return true;
  }
}

export class Aggregation {
  /** That of the latest read. */
  query: Query;
  readonly allowance: Allowance;
  private readonly pipeline: Pipeline;
  private readonly output: Output;
  /** What only the query knows of its current document, by the slot that it goes to. */
  private readonly facts: { readonly slot: number; read(): Value | undefined }[] = [];
  private nextId = 0;
  private isFinished = false;

  /** `text` is the query. Throws a CommandError, as `read` may. */
  constructor(
    readonly index: SearchIndex,
    private readonly text: string,
    private readonly options: QueryOptions,
    plan: Plan,
    host: { readonly random: Random; readonly spareBytes: number },
  ) {
    this.query = new Query(index, text, options);
    this.allowance = new Allowance(host.spareBytes, (work) => this.query.deadline.spend(work));
    const documents = new DocumentProperties(index, formatOf(options), this.allowance);
    for (const name of this.query.distanceNames) {
      this.facts.push({ slot: documents.define(name), read: () => this.query.distance(name) });
    }
    if (plan.addsScores) this.facts.push({ slot: documents.define('__score'), read: () => this.query.score() });
    this.pipeline = new Pipeline(documents, options, this.allowance, host.random);
    for (const step of plan.steps) this.pipeline.add(step);
    const { matchedTermsSlot: slot, properties } = this.pipeline;
    if (slot !== undefined) this.facts.push({ slot, read: () => this.query.matchedTerms() });
    this.output = new Output(plan.hasContent ? properties : undefined, this.allowance);
    this.pipeline.append(this.output);
  }

  get stages(): readonly Stage[] {
    return this.pipeline.stages;
  }

  get hasMore(): boolean {
    return !this.isFinished || this.output.waitingCount > 0;
  }

  /** Must come before a read in a later command. */
  resume(): void {
    if (this.isFinished) return;
    this.query = new Query(this.index, this.text, this.options);
    this.query.skipTo(this.nextId);
  }

  read(count = Number.POSITIVE_INFINITY): Page {
    const { query, output, options } = this;
    if (!this.isFinished && query.root.kind === 'nearest') this.feedNearestFirst(query.root.distanceName ?? '');
    while (!this.isFinished && output.waitingCount < count) {
      const id = query.next();
      this.nextId = id + 1;
      if (id === END || !this.feed(id)) this.finish();
    }
    const rows = output.takeRows(count);
    return { rows, totalCount: this.totalCount, isExpanded: options.isExpanded, warnings: query.warnings };
  }

  private get totalCount(): number {
    const last = this.stages.findLast((stage) => stage !== this.output && !(stage instanceof Projector));
    return (last instanceof Sorter || last instanceof Pager ? last : this.output).rowCount;
  }

  private feedNearestFirst(distanceName: string): void {
    const { query } = this;
    const found: { id: number; distance: number }[] = [];
    for (let id = query.next(); id !== END; id = query.next()) {
      found.push({ id, distance: query.distance(distanceName) ?? 0 });
    }
    for (const { id } of found.sort((a, b) => a.distance - b.distance)) {
      query.returnTo(id);
      if (!this.feed(id)) break;
    }
    this.finish();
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
