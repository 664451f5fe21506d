/** The matchers that are made of others. */
import type { Documents } from '../indexing/documents.ts';
import type { Deadline } from '../query/deadline.ts';
import { END } from '../storage/column.ts';
import { Matcher, NO_MATCHERS } from './matcher.ts';
import { areNear, type Proximity } from './proximity.ts';
import type { Scorer } from './scorers.ts';

export class Intersection extends Matcher {
  private readonly lead: Matcher;
  /** The rarest first, since it is the likeliest to say no. */
  private readonly others: readonly Matcher[];

  constructor(
    children: readonly Matcher[],
    private readonly deadline: Deadline,
    private readonly proximity?: Proximity,
  ) {
    const [lead, ...others] = children.toSorted((a, b) => a.estimate - b.estimate);
    super('INTERSECT', lead.estimate, proximity?.isInOrder ? children : [lead, ...others]);
    this.lead = lead;
    this.others = others;
  }

  override get hits(): readonly Matcher[] {
    return this.children;
  }

  seek(target: number): number {
    const { lead } = this;
    let id = lead.seek(target);
    while (id !== END && !this.confirms(id)) id = lead.seek(id + 1);
    return id;
  }

  matches(id: number): boolean {
    return this.lead.matches(id) && this.confirms(id);
  }

  score(scorer: Scorer): number {
    let sum = 0;
    for (const child of this.children) sum += child.score(scorer);
    return this.weight * sum;
  }

  private confirms(id: number): boolean {
    const { others, proximity, deadline } = this;
    deadline.spend(others.length);
    for (let at = 0; at < others.length; at++) if (!others[at].matches(id)) return false;
    return proximity === undefined || areNear(this.children, proximity, deadline);
  }
}

/** Every document. Its subclasses add a condition, or a score. */
export class Everything extends Matcher {
  constructor(
    protected readonly documents: Documents,
    kind = 'WILDCARD',
    children = NO_MATCHERS,
  ) {
    super(kind, documents.size, children);
  }

  override get isCounted(): boolean {
    return this.children.length === 0;
  }

  seek(target: number): number {
    let id = this.documents.nextId(target);
    while (id !== END && !this.matches(id)) id = this.documents.nextId(id + 1);
    return id;
  }

  matches(_id: number): boolean {
    return true;
  }

  score(scorer: Scorer): number {
    return this.weight * scorer.ofTerm(1, 1);
  }
}

export class Negation extends Everything {
  constructor(
    documents: Documents,
    child: Matcher,
    private readonly deadline: Deadline,
  ) {
    super(documents, 'NOT', [child]);
  }

  override matches(id: number): boolean {
    this.deadline.spend(1);
    return !this.children[0].matches(id);
  }

  override score(): number {
    return 0;
  }
}

export class Optional extends Everything {
  private isHit = false;

  constructor(documents: Documents, child: Matcher) {
    super(documents, 'OPTIONAL', [child]);
  }

  override get hits(): readonly Matcher[] {
    return this.isHit ? this.children : NO_MATCHERS;
  }

  override matches(id: number): boolean {
    this.isHit = this.children[0].matches(id);
    return true;
  }

  override score(scorer: Scorer): number {
    return this.isHit ? this.weight * this.children[0].score(scorer) : 0;
  }
}
