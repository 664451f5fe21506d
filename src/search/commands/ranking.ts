/**
 * Picks the best few of a query's documents without sorting them all.
 *
 * A heap holds the best so far, with the worst of those on top. Each document gets a rank, a number that sorts as the
 * document does or ties where it cannot tell. Nearly all are worse than the top by that alone, and cost one comparison.
 *
 * Where the number of matches is known beforehand, as for `*` or one tag, few need be visited at all: none to count
 * them, and to sort them by a number only those at one end of that field's tree.
 */
import { CommandError } from '../../core/command/errors.ts';
import { checkLoadedBytes } from '../documents/sizes.ts';
import { compareValues } from '../expressions/values.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import { END, type Query } from '../query/query.ts';
import type { Column } from '../storage/column.ts';
import type { SearchRequest } from './search-request.ts';

const LOADING_WORK = 64;
const RANKED_BYTES = 6;
/** Asking about a document out of turn costs as much as visiting so many in turn. */
const PROBE_COST = 8;

export type SortKey = number | string | undefined;

type SortKeys = (id: number) => SortKey;

export interface Hit {
  readonly id: number;
  /** The lowest is the best. */
  readonly rank: number;
  readonly key: SortKey;
  /** Decides between equals in the same way: the order of their writes, or its reverse. */
  readonly age: number;
}

const bytesOf = (key: SortKey) => (typeof key === 'string' ? key.length : 0);

class Best {
  /** What a document's rank must not be above to have a chance. */
  worstRank = Number.POSITIVE_INFINITY;
  private readonly heap: Hit[] = [];
  private keyBytes = 0;

  /** `direction` is -1 for descending keys. */
  constructor(
    private readonly capacity: number,
    private readonly stamps: Column,
    private readonly direction: number,
  ) {}

  offer(id: number, rank: number, key: SortKey): void {
    const { heap } = this;
    const age = this.direction * this.stamps.get(id);
    if (heap.length < this.capacity) {
      this.hold(bytesOf(key));
      if (heap.push({ id, rank, key, age }) < this.capacity) return;
      // In descending order it is a heap.
      heap.sort((a, b) => this.compare(b.rank, b.key, b.age, a));
    } else if (this.compare(rank, key, age, heap[0]) < 0) {
      this.hold(bytesOf(key) - bytesOf(heap[0].key));
      this.replaceWorst({ id, rank, key, age });
    }
    this.worstRank = heap[0].rank;
  }

  sorted(): Hit[] {
    return this.heap.sort((a, b) => this.compare(a.rank, a.key, a.age, b));
  }

  private hold(addedBytes: number): void {
    this.keyBytes += addedBytes;
    checkLoadedBytes(this.keyBytes);
  }

  /** A document without a key comes last in either direction. */
  private compare(rank: number, key: SortKey, age: number, other: Hit): number {
    if (rank !== other.rank) return rank < other.rank ? -1 : 1;
    if (key === other.key) return age - other.age;
    if (key === undefined || other.key === undefined) return key === undefined ? 1 : -1;
    return this.direction * compareValues(key, other.key) || age - other.age;
  }

  private replaceWorst(hit: Hit): void {
    const { heap } = this;
    const isWorse = ({ rank, key, age }: Hit, other: Hit) => this.compare(rank, key, age, other) > 0;
    let place = 0;
    for (let below = 1; below < heap.length; place = below, below = 2 * place + 1) {
      if (below + 1 < heap.length && isWorse(heap[below + 1], heap[below])) below++;
      if (!isWorse(heap[below], hit)) break;
      heap[place] = heap[below];
    }
    heap[place] = hit;
  }
}

function rankOf(key: number | string): number {
  if (typeof key === 'number') return key;
  let rank = 0;
  for (let at = 0; at < RANKED_BYTES; at++) rank = rank * 256 + (at < key.length ? key.charCodeAt(at) : 0);
  return rank;
}

function sortKeysBy(name: string, index: SearchIndex, query: Query): SortKeys {
  if (query.distanceNames.includes(name)) return (id) => query.distance(name, id);
  const field = index.fieldNamed(name);
  if (field === undefined) throw new CommandError(`Property \`${name}\` not loaded nor in schema`);
  if (field.type === 'NUMERIC' || field.isSortable) return (id) => index.sortValueOf(field, id);
  return (id) => {
    query.deadline.spend(LOADING_WORK);
    const value = index.open(id).load(name, 'first');
    return typeof value === 'object' || value === undefined ? undefined : String(value);
  };
}

export interface Ranking {
  /** Of all the documents that match. */
  readonly total: number;
  /** The best, up to the end of the page that was asked for. */
  readonly hits: readonly Hit[];
}

/** Undefined if that would be the slower way, or too few of the matches have a number. */
function rankByTree(query: Query, index: SearchIndex, request: SearchRequest, total: number): Hit[] | undefined {
  const { order, offset, count } = request;
  const field = order && index.fieldNamed(order.name);
  const numbers = field?.type === 'NUMERIC' ? index.contents.numbers.get(field) : undefined;
  const wanted = offset + count;
  let probesLeft = total / PROBE_COST;
  if (!order || !numbers || numbers.values.hasLongLists || (wanted * index.size) / total > probesLeft) return undefined;
  const direction = order.isDescending ? -1 : 1;
  const best = new Best(wanted, index.contents.documents.stamps, direction);
  let isComplete = false;
  numbers.tree.walk(order.isDescending, (id, value) => {
    isComplete = direction * value > best.worstRank;
    if (!isComplete && query.visit(id)) best.offer(id, direction * value, value);
    return !isComplete && --probesLeft > 0;
  });
  query.skipTo(0);
  return isComplete ? best.sorted() : undefined;
}

/** Without SORTBY the highest score comes first, and among equal scores the nearest of KNN. */
function rankAll(query: Query, index: SearchIndex, { order, offset, count }: SearchRequest, keyOf?: SortKeys): Ranking {
  const direction = order?.isDescending ? -1 : 1;
  const best = new Best(offset + count, index.contents.documents.stamps, direction);
  let total = 0;
  for (let id = query.next(); id !== END; id = query.next()) {
    total++;
    if (count === 0) continue;
    const key = keyOf?.(id);
    if (typeof key === 'string') query.deadline.spend(key.length >> 3);
    const signed = order ? direction * rankOf(key ?? Number.NaN) : -query.score();
    const rank = Number.isNaN(signed) ? Number.POSITIVE_INFINITY : signed;
    if (rank <= best.worstRank) best.offer(id, rank, key);
  }
  return { total, hits: best.sorted() };
}

export function rank(query: Query, index: SearchIndex, request: SearchRequest): Ranking {
  const { root, knownCount: total } = query;
  const keyName = request.order?.name ?? (root.kind === 'nearest' ? root.distanceName : undefined);
  const keyOf = keyName === undefined ? undefined : sortKeysBy(keyName, index, query);
  if (total === undefined) return rankAll(query, index, request, keyOf);
  const hits = request.count === 0 ? [] : rankByTree(query, index, request, total);
  return hits ? { total, hits } : rankAll(query, index, request, keyOf);
}
