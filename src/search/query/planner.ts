/** Turns a parsed query into matchers over an index. */
import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { maskOf } from '../fields/occurrences.ts';
import { FIRST_VARIANT, FIRST_WORD } from '../fields/variants.ts';
import type { VectorIndex } from '../fields/vector-index.ts';
import type { Contents } from '../indexing/contents.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { MAX_QUERY_PARTS } from '../limits.ts';
import { Everything, Intersection, Negation, Optional } from '../matching/combining.ts';
import { circleFilter, Filter, listFilter, rangeFilter, shapeFilter } from '../matching/filters.ts';
import { type Matcher, Nothing } from '../matching/matcher.ts';
import { Nearest } from '../matching/nearest.ts';
import type { Scorer } from '../matching/scorers.ts';
import { TermMatcher } from '../matching/term-matcher.ts';
import { Expansion, Union } from '../matching/union.ts';
import { VectorProbe } from '../matching/vector-probe.ts';
import type { Field } from '../schema/definition.ts';
import { NO_ID } from '../storage/numbered-entries.ts';
import type { Terms } from '../storage/terms.ts';
import type { Deadline } from './deadline.ts';
import { Expander, readingsOf } from './expansion.ts';
import { TOO_MANY_PARTS } from './lexer.ts';
import { NEEDS_INDEXEMPTY } from './operands.ts';
import type { QueryOptions } from './options.ts';
import {
  type FuzzyNode,
  fieldsOf,
  type NearestNode,
  type PatternNode,
  type QueryNode,
  type TagNode,
  type TermNode,
  type VectorRangeNode,
} from './syntax.ts';

const PART_WORK = 64;
const FIRST_TAG = new Slice();
/** A guess at the share of the vectors that a range has, by which a rarer part beside it gets to lead. */
const RANGE_SHARE = 0.1;

type Fields = readonly Field[];

export class Planner {
  readonly expander: Expander;
  /** How far a document is from each vector of the query, by the name that its results give that. */
  readonly distances = new Map<string, (id: number) => number | undefined>();
  private readonly contents: Contents;
  private partCount = 0;

  constructor(
    private readonly index: SearchIndex,
    private readonly options: QueryOptions,
    private readonly scorer: Scorer,
    private readonly deadline: Deadline,
  ) {
    this.contents = index.contents;
    this.expander = new Expander(options, deadline);
  }

  plan(node: QueryNode, outerFields: Fields): Matcher {
    this.countPart();
    const matcher = this.matcherFor(node, fieldsOf(node, outerFields));
    matcher.weight *= node.weight ?? 1;
    return matcher;
  }

  private countPart(): void {
    if (++this.partCount > MAX_QUERY_PARTS) throw TOO_MANY_PARTS;
    this.deadline.spend(PART_WORK);
  }

  private matcherFor(node: QueryNode, fields: Fields): Matcher {
    const { contents, deadline } = this;
    const { documents } = contents;
    switch (node.kind) {
      case 'term':
        return this.wordMatcher(node, fields);
      case 'prefix':
      case 'suffix':
      case 'infix':
      case 'wildcard':
      case 'fuzzy':
        return this.patternMatcher(node, fields);
      case 'and':
      case 'phrase':
        return new Intersection(this.planAll(node.children, fields), deadline, this.proximityFor(node));
      case 'or':
        return this.unite(this.planAll(node.children, fields));
      case 'not':
        return new Negation(documents, this.plan(node.child, fields), deadline);
      case 'optional':
        return new Optional(documents, this.plan(node.child, fields));
      case 'tag':
        return this.tagsMatcher(node);
      case 'missing':
        return this.missingMatcher(node.field);
      case 'range':
        return orNothing(node.field.isIndexed && contents.numbers.get(node.field), (part) =>
          rangeFilter(node, part, deadline),
        );
      case 'circle':
        return orNothing(contents.numbers.get(node.field), (part) => circleFilter(node, part, deadline));
      case 'shape':
        return orNothing(contents.shapes.get(node.field), (part) => shapeFilter(node, part, documents.size, deadline));
      case 'keys':
        return listFilter(node.keys.map((key) => documents.idOf(key)).filter((id) => id !== NO_ID));
      case 'vector-range':
        return this.vectorRangeMatcher(node);
      case 'nearest':
        return this.nearestMatcher(node, fields);
      case 'all':
        return new Everything(documents);
      case 'nothing':
        return new Nothing();
    }
  }

  private planAll(nodes: readonly QueryNode[], fields: Fields): Matcher[] {
    return nodes.map((node) => this.plan(node, fields));
  }

  private unite(matchers: readonly Matcher[], kind = Union): Matcher {
    const children = matchers.filter((matcher) => !(matcher instanceof Nothing));
    return children.length > 1 ? new kind(children, this.deadline) : (children[0] ?? new Nothing());
  }

  private proximityFor(node: QueryNode) {
    if (node.kind === 'phrase') return { slop: 0, isInOrder: true };
    const { slop = this.options.slop, isInOrder = this.options.isInOrder } = node;
    if (slop < 0 && !isInOrder) return undefined;
    return { slop: slop < 0 ? Number.POSITIVE_INFINITY : slop, isInOrder };
  }

  private wordMatcher(node: QueryNode & TermNode, fields: Fields): Matcher {
    const { terms } = this.contents.text;
    if (node.text === '' && !fields.some(({ flags }) => flags.has('INDEXEMPTY'))) throw NEEDS_INDEXEMPTY;
    const readings = readingsOf(node, fields, this.index.definition, this.options);
    return this.unite(readings.map((reading) => this.textMatcher(terms.find(Slice.of(reading.term)), reading.fields)));
  }

  /** As in Redis, a pattern can fit a stem with its mark, so `*run` finds "running", unless WITHSUFFIXTRIE is given. */
  private patternMatcher(node: PatternNode | FuzzyNode, fields: Fields): Matcher {
    const fitsWordsAlone = node.kind !== 'fuzzy' && fields.every(({ flags }) => flags.has('WITHSUFFIXTRIE'));
    const entries = this.expander.expand(node, this.contents.text.terms, fitsWordsAlone ? FIRST_WORD : FIRST_VARIANT);
    const matchers = entries.map((entry) => this.textMatcher(entry, fields));
    return this.unite(matchers, Expansion);
  }

  private textMatcher(entry: Ref, fields: Fields): Matcher {
    const { terms, fields: all } = this.contents.text;
    if (entry === NULL || fields.length === 0) return new Nothing();
    const mask = fields.length === all.length ? undefined : maskOf(fields.map((field) => all.indexOf(field)));
    return this.scored(new TermMatcher(terms.cursorOver(entry), true, mask));
  }

  private tagMatcher(terms: Terms, entry: Ref): Matcher {
    return entry === NULL ? new Nothing() : this.scored(new TermMatcher(terms.cursorOver(entry), false));
  }

  private scored(matcher: TermMatcher): Matcher {
    this.countPart();
    matcher.rarity = this.scorer.rarityOf(matcher.estimate);
    return matcher;
  }

  private tagsMatcher({ field, values }: TagNode): Matcher {
    return orNothing(this.contents.tags.get(field), ({ terms }) => {
      const entries = new Set<Ref>();
      for (const value of values) {
        if (value.kind === 'term') entries.add(terms.find(Slice.of(value.text)));
        else for (const entry of this.expander.expand(value, terms, FIRST_TAG)) entries.add(entry);
      }
      return this.unite(Array.from(entries, (entry) => this.tagMatcher(terms, entry)));
    });
  }

  private missingMatcher({ selector }: Field): Matcher {
    const { terms } = this.contents.missing;
    return Object.assign(this.tagMatcher(terms, terms.find(selector.bytes)), { weight: 0 });
  }

  private probeFor(node: NearestNode | VectorRangeNode): VectorProbe {
    return new VectorProbe(this.contents.vectors.get(node.field) as VectorIndex, node.blob, this.deadline);
  }

  private nameDistance(name: string | undefined, distanceTo: (id: number) => number | undefined): void {
    if (name === undefined) return;
    if (this.index.fieldNamed(name)) throw new CommandError(`Property \`${name}\` already exists in schema`);
    if (this.distances.has(name)) throw new CommandError(`Property \`${name}\` specified more than once`);
    this.distances.set(name, distanceTo);
  }

  private vectorRangeMatcher(node: VectorRangeNode): Matcher {
    const { radius, epsilon = node.field.vector.epsilon } = node;
    const probe = this.probeFor(node);
    const matches = (id: number) => probe.isWithin(id, radius);
    this.nameDistance(node.distanceName, (id) => (matches(id) ? probe.distanceTo(id) : undefined));
    const estimate = Math.ceil(this.index.size * RANGE_SHARE);
    return new Filter('VECTOR', estimate, matches, (ids) => probe.listWithin(radius, epsilon, ids));
  }

  private nearestMatcher(node: NearestNode, fields: Fields): Matcher {
    const probe = this.probeFor(node);
    this.nameDistance(node.distanceName, (id) => probe.distanceTo(id));
    const filter = node.filter.kind === 'all' ? undefined : this.plan(node.filter, fields);
    return new Nearest(Math.min(node.count, this.index.size), filter, () =>
      probe.nearest(node, filter, this.contents.documents.stamps),
    );
  }
}

/** A field with NOINDEX has no part, and matches nothing. */
function orNothing<Part>(part: Part | undefined | false, matcherFor: (part: Part) => Matcher): Matcher {
  return part ? matcherFor(part) : new Nothing();
}
