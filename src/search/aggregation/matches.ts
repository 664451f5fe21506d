/**
 * The matches of a query, over as many commands as a cursor lives.
 *
 * A Query lasts for one command, so each read makes a new one and goes on from an id. A document keeps its id for as long
 * as it exists. So one that matches throughout comes exactly once, and each comes only if it matches at the time of the read.
 *
 * To go on is not always cheap: a range of numbers must be listed whole before it can give its next id. So a later read
 * notes the ids for many more reads, and those must ask again only about documents that were written since.
 */
import type { SearchIndex } from '../indexing/search-index.ts';
import type { QueryOptions } from '../query/options.ts';
import { END, Query } from '../query/query.ts';

/** It looks ahead by some multiple of what has been read, so a cursor that is dropped early has wasted little. */
const AHEAD_FACTOR = 8;
const MAX_AHEAD = 128 * 1024;

export class Matches {
  /** That of the current command. After `next` it is at that document. */
  query: Query;
  private isResumed = false;
  /** Ids that matched when they were noted, the next one last. */
  private ahead: number[] = [];
  /** The index's count of writes at that time. */
  private notedAtWrite: number;
  /** The first id that has been neither given nor noted. */
  private frontier = 0;
  private givenCount = 0;

  constructor(
    private readonly index: SearchIndex,
    private readonly text: string,
    private readonly options: QueryOptions,
  ) {
    this.query = new Query(index, text, options);
    this.notedAtWrite = index.contents.documents.writeCount;
    if (this.query.root.kind === 'nearest') this.noteNearestFirst(this.query.root.distanceName ?? '');
  }

  /** Must come before `next` in a later command. */
  resume(): void {
    this.query = new Query(this.index, this.text, this.options);
    this.isResumed = true;
  }

  /** An id, or END. */
  next(): number {
    this.givenCount++;
    for (;;) {
      for (let id = this.ahead.pop(); id !== undefined; id = this.ahead.pop()) if (this.stillMatches(id)) return id;
      if (this.frontier === END) return END;
      if (!this.isResumed) return this.advance();
      this.noteAhead(Math.min(AHEAD_FACTOR * this.givenCount, MAX_AHEAD));
    }
  }

  private advance(): number {
    const id = this.query.next();
    this.frontier = id === END ? END : id + 1;
    return id;
  }

  private noteAhead(count: number): void {
    this.notedAtWrite = this.index.contents.documents.writeCount;
    this.query.skipTo(this.frontier);
    while (this.ahead.length < count && this.advance() !== END) this.ahead.push(this.frontier - 1);
    this.ahead.reverse();
  }

  private noteNearestFirst(distanceName: string): void {
    const found: { id: number; distance: number }[] = [];
    while (this.advance() !== END)
      found.push({ id: this.frontier - 1, distance: this.query.distance(distanceName) ?? 0 });
    this.ahead = found
      .sort((a, b) => a.distance - b.distance)
      .map(({ id }) => id)
      .reverse();
  }

  /** If so, the query is then at it. */
  private stillMatches(id: number): boolean {
    const { query } = this;
    const { documents } = this.index.contents;
    if (documents.nextId(id) !== id) return false;
    if (documents.stamps.get(id) > this.notedAtWrite) {
      query.skipTo(id);
      return query.next() === id;
    }
    query.deadline.spend(1);
    query.visit(id);
    return true;
  }
}
