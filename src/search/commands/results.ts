/** What FT.SEARCH gives of each document on its page. */
import type { Slice } from '../../bytes/slice.ts';
import type { Reply } from '../../core/command/reply.ts';
import { checkLoadedBytes, loadedText } from '../documents/sizes.ts';
import type { Format, Loaded, Source } from '../documents/source.ts';
import { formatNumber } from '../expressions/values.ts';
import { showTerm } from '../fields/variants.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { formatOf } from '../query/options.ts';
import type { Query } from '../query/query.ts';
import { Marker } from './marking.ts';
import type { Hit, SortKey } from './ranking.ts';
import type { SearchRequest } from './search-request.ts';

const FIELD_WORK = 16;

/** Names with their values, or what writes those. */
type Content = ReadonlyMap<string, Loaded> | ((reply: Reply) => void);

/** A part is undefined if it was not asked for. */
export interface Result {
  readonly key: Slice;
  readonly sortKey: SortKey;
  readonly score: number | undefined;
  /** The terms that made the score. */
  readonly explanation: readonly string[] | undefined;
  readonly payload: Slice | undefined;
  readonly content: Content | undefined;
}

export class ResultLoader {
  /** The places on the page, in the order in which they are best loaded: a query goes back to a lower id at a cost. */
  readonly places: readonly number[];
  /** By place. */
  private readonly scores: Float64Array | undefined;
  private readonly needsTerms: boolean;
  private readonly format: Format;
  private readonly distanceNames: readonly string[];
  /** Whether the content is the whole document and nothing else. */
  private readonly isPlain: boolean;

  constructor(
    private readonly index: SearchIndex,
    private readonly query: Query,
    private readonly request: SearchRequest,
    private readonly page: readonly Hit[],
  ) {
    const { flags, highlight, summary } = request;
    this.format = formatOf(request.options);
    this.distanceNames = query.distanceNames;
    this.isPlain = !(request.returned || request.order || highlight || summary || this.distanceNames[0]);
    this.needsTerms = Boolean(highlight || summary || flags.has('explainscore'));
    const places = page.map((_, place) => place);
    this.places = this.needsTerms || flags.has('withscores') ? places.sort((a, b) => page[a].id - page[b].id) : places;
    this.scores = flags.has('withscores') ? this.findScores() : undefined;
  }

  load(place: number, hasContent = !this.request.flags.has('nocontent')): Result {
    const { index, query, request } = this;
    const { flags, order } = request;
    const hit = this.page[place];
    const { id } = hit;
    if (this.needsTerms) query.visit(id);
    return {
      key: index.keyOf(id),
      sortKey: order && hit.key,
      score: this.scores?.[place],
      explanation: flags.has('explainscore') ? this.explain() : undefined,
      payload: flags.has('withpayloads') ? index.payloadOf(id) : undefined,
      content: hasContent ? (this.isPlain && index.open(id).verbatim) || this.contentOf(hit) : undefined,
    };
  }

  private findScores(): Float64Array {
    const { query, page } = this;
    const scores = new Float64Array(page.length);
    const unit = query.findScoreUnit();
    for (const place of this.places) {
      query.visit(page[place].id);
      scores[place] = query.score() / unit;
    }
    return scores;
  }

  private explain(): string[] {
    return this.query
      .hits()
      .map(
        ({ term, weight, rarity, frequency }) =>
          `${showTerm(term)}: Weight ${formatNumber(weight)}, IDF ${formatNumber(rarity)}, F ${frequency}`,
      );
  }

  /** The distances come first. A whole document has its sort key too, even under a name that only the index knows. */
  private contentOf({ id, key }: Hit): Map<string, Loaded> {
    const { index, query, request, distanceNames } = this;
    const { returned, order } = request;
    const source = index.open(id);
    const marker =
      (request.highlight || request.summary) && new Marker(index, query, request, index.text.languageOf(source));
    const content = new Map<string, Loaded>();
    let sizeBytes = 0;
    const add = (name: string, value: Loaded | undefined, identifier = name): void => {
      query.deadline.spend(FIELD_WORK + (typeof value === 'string' ? value.length >> 3 : 0));
      if (value === undefined || content.has(name)) return;
      const field = marker && index.fieldNamed(identifier);
      const shown = marker && field && typeof value === 'string' ? marker.mark(field, value) : value;
      if (typeof shown === 'string') sizeBytes += shown.length;
      checkLoadedBytes(sizeBytes);
      content.set(name, shown);
    };
    for (const name of distanceNames) {
      if (returned?.some((one) => one.name === name) ?? true) add(name, query.distance(name, id));
    }
    if (returned) {
      for (const { identifier, name } of returned) add(name, this.valueOf(identifier, id, source), identifier);
      return content;
    }
    if (order && key !== undefined) add(order.name, this.valueOf(order.name, id, source));
    for (const [name, value] of source.loadAll(this.format)) add(name, value);
    return content;
  }

  private valueOf(identifier: string, id: number, source: Source): Loaded | undefined {
    if (this.distanceNames.includes(identifier)) return this.query.distance(identifier, id);
    const field = this.index.fieldNamed(identifier);
    if (!field && identifier === '__key') return loadedText(this.index.keyOf(id));
    // Redis answers from its copy for sorting where that is unchanged, and the copy is never an array.
    const isCopied = field?.isSortable && field.flags.has('UNF');
    return isCopied ? this.index.sortValueOf(field, id) : source.load(identifier, this.format);
  }
}
