import { showTerm } from '../fields/variants.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Matcher } from '../matching/matcher.ts';
import { NORMALIZED_SCORER, SCORERS, type Scorer } from '../matching/scorers.ts';
import { TermMatcher } from '../matching/term-matcher.ts';
import type { Field } from '../schema/definition.ts';
import { END } from '../storage/column.ts';
import { Deadline } from './deadline.ts';
import type { QueryOptions } from './options.ts';
import { parseQuery } from './parser.ts';
import { Planner } from './planner.ts';
import { childrenOf, type QueryNode } from './syntax.ts';

export { END };

const DOCUMENT_WORK = 2;

/** How a part of a query is run. */
export interface Profile {
  readonly type: string;
  readonly term: string | undefined;
  readonly estimate: number;
  readonly children: readonly Profile[];
}

/** A filter narrows the candidates of KNN, and not its result. */
function narrowed(root: QueryNode, filters: readonly QueryNode[]): QueryNode {
  if (filters.length === 0) return root;
  if (root.kind === 'nearest') return { ...root, filter: narrowed(root.filter, filters) };
  return { kind: 'and', children: [root, ...filters], slop: -1, isInOrder: false };
}

function profileOf(matcher: Matcher): Profile {
  const { kind, estimate, children } = matcher;
  const term = matcher instanceof TermMatcher ? showTerm(matcher.term) : undefined;
  return { type: kind, term, estimate, children: children.map(profileOf) };
}

/** The documents that match a query, one at a time. It is valid until the command ends, and so are their ids. */
export class Query {
  readonly root: QueryNode;
  readonly deadline: Deadline;
  /** The text fields that it searches, unless a part names others. */
  readonly fields: readonly Field[];
  private readonly planner: Planner;
  private readonly scorer: Scorer;
  private readonly matcher: Matcher;
  private readonly isNormalized: boolean;
  private id = -1;

  /** Throws a CommandError, as any method may once the time is up. */
  constructor(index: SearchIndex, text: string, options: QueryOptions) {
    const { fieldNames } = options;
    this.deadline = new Deadline(options.timeoutMs);
    this.root = narrowed(parseQuery(text, index, options, this.deadline), options.filters);
    this.fields = index.text.fields.filter(({ name }) => fieldNames?.includes(name) ?? true);
    index.dialects.add(options.dialect);
    index.catchUp(this.deadline);
    this.scorer = new (SCORERS.get(options.scorer) as new (...args: unknown[]) => Scorer)(index, options);
    this.isNormalized = options.scorer === NORMALIZED_SCORER;
    this.planner = new Planner(index, options, this.scorer, this.deadline);
    this.matcher = this.planner.plan(this.root, this.fields);
  }

  /** The names under which it gives the distances to its vectors. */
  get distanceNames(): string[] {
    return [...this.planner.distances.keys()];
  }

  /** How many documents match, if that is known without visiting them. */
  get knownCount(): number | undefined {
    return this.matcher.isCounted ? this.matcher.estimate : undefined;
  }

  /** What a RESP3 reply says beside the result. */
  get warnings(): string[] {
    return this.planner.expander.hasCutShort ? ['Max prefix expansions limit was reached'] : [];
  }

  /** Goes to the next document, and gives its id or END. */
  next(): number {
    this.deadline.spend(DOCUMENT_WORK);
    this.id = this.matcher.seek(this.id + 1);
    return this.id;
  }

  /** Has `next` go on from this id. A document keeps its id while it is indexed, so that can resume an earlier query. */
  skipTo(id: number): void {
    this.id = id - 1;
  }

  /** Goes to a document of the index, and returns whether it matches. */
  visit(id: number): boolean {
    this.deadline.spend(DOCUMENT_WORK);
    this.id = id;
    return this.matcher.matches(id);
  }

  score(): number {
    return this.scorer.ofDocument(this.id, this.matcher);
  }

  /** What a reply divides the scores by. To find that, it may go over all the matches, and `next` then starts anew. */
  findScoreUnit(): number {
    if (!this.isNormalized) return 1;
    let top = 0;
    for (this.skipTo(0); this.next() !== END; ) top = Math.max(top, this.score());
    this.skipTo(0);
    return top || 1;
  }

  distance(name: string, id = this.id): number | undefined {
    return this.planner.distances.get(name)?.(id);
  }

  /** The terms by which the current document matches, with their frequencies. */
  hits(): TermMatcher[] {
    const termsUnder = (matcher: Matcher): TermMatcher[] =>
      matcher instanceof TermMatcher ? [matcher] : matcher.hits.flatMap(termsUnder);
    return termsUnder(this.matcher).filter(({ weight, isText }) => isText || weight > 0);
  }

  /** The same as Redis writes them. */
  matchedTerms(): string[] {
    return this.hits().map(({ term }) => showTerm(term));
  }

  /** The plain words of the query, in order. */
  textTerms(): string[] {
    const wordsOf = (node: QueryNode): string[] =>
      node.kind === 'term' ? [node.text] : childrenOf(node).flatMap(wordsOf);
    return wordsOf(this.root);
  }

  profile(): Profile {
    return profileOf(this.matcher);
  }
}
