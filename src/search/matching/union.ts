import type { Deadline } from '../query/deadline.ts';
import { END } from '../storage/column.ts';
import { Matcher } from './matcher.ts';
import type { Scorer } from './scorers.ts';
import { TermMatcher } from './term-matcher.ts';

const UNSTARTED = -1;
const FEW_CHILDREN = 4;

/** Keeps its children in a heap by the document that each is at, so a prefix of 200 terms moves only those that it must. */
export class Union extends Matcher {
  private readonly heap: Matcher[];
  private readonly ids: Int32Array;
  private target = END;
  /** The children that have the current document. */
  protected readonly found: Matcher[] = [];
  protected foundCount = 0;
  /** Whether moving its children on costs less than asking each. A range would have to be listed for that. */
  private readonly answersBySeeking: boolean;

  constructor(
    children: readonly Matcher[],
    private readonly deadline: Deadline,
  ) {
    const estimate = children.reduce((total, child) => total + child.estimate, 0);
    super('UNION', estimate, children);
    this.heap = [...children];
    this.ids = new Int32Array(children.length);
    this.answersBySeeking = children.length > FEW_CHILDREN && children.every((child) => child instanceof TermMatcher);
  }

  override get hits(): readonly Matcher[] {
    return this.found.slice(0, this.foundCount);
  }

  seek(target: number): number {
    const { heap, ids } = this;
    if (target < this.target) ids.fill(UNSTARTED);
    this.target = target;
    while (ids[0] < target) {
      this.deadline.spend(1);
      this.sink(heap[0], heap[0].seek(target));
    }
    this.foundCount = 0;
    if (ids[0] !== END) this.gather(0, ids[0]);
    return ids[0];
  }

  matches(id: number): boolean {
    if (this.answersBySeeking) return this.seek(id) === id;
    const { children, found } = this;
    this.deadline.spend(children.length);
    this.target = END;
    this.foundCount = 0;
    for (let at = 0; at < children.length; at++) if (children[at].matches(id)) found[this.foundCount++] = children[at];
    return this.foundCount > 0;
  }

  score(scorer: Scorer): number {
    let total = 0;
    for (let at = 0; at < this.foundCount; at++) total = scorer.unite(total, this.found[at].score(scorer));
    return this.weight * total;
  }

  /** Puts the child from the top of the heap where it belongs, now that it is at this id. */
  private sink(child: Matcher, id: number): void {
    const { heap, ids } = this;
    let place = 0;
    for (let below = 1; below < ids.length; place = below, below = 2 * place + 1) {
      if (below + 1 < ids.length && ids[below + 1] < ids[below]) below++;
      if (ids[below] >= id) break;
      heap[place] = heap[below];
      ids[place] = ids[below];
    }
    heap[place] = child;
    ids[place] = id;
  }

  private gather(place: number, id: number): void {
    const { ids } = this;
    const below = 2 * place + 1;
    this.found[this.foundCount++] = this.heap[place];
    if (below < ids.length && ids[below] === id) this.gather(below, id);
    if (below + 1 < ids.length && ids[below + 1] === id) this.gather(below + 1, id);
  }
}

/** The terms that a pattern stands for. As in Redis, only the first that a document has is scored and highlighted. */
export class Expansion extends Union {
  private readonly places = new Map(this.children.map((child, place) => [child, place]));

  override get hits(): readonly Matcher[] {
    return [this.first];
  }

  override score(scorer: Scorer): number {
    return this.weight * this.first.score(scorer);
  }

  override appendPositions(positions: number[]): void {
    for (let at = 0; at < this.foundCount; at++) this.found[at].appendPositions(positions);
  }

  private get first(): Matcher {
    const { found, places } = this;
    let first = found[0];
    for (let at = 1; at < this.foundCount; at++) {
      if ((places.get(found[at]) as number) < (places.get(first) as number)) first = found[at];
    }
    return first;
  }
}
