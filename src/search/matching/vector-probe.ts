/**
 * Finds the documents whose vectors are near to one of a query.
 *
 * With a filter there are two ways. One measures every document that passes it, which is exact, and costs what the
 * filter has. The other searches as without a filter, and asks it about each vector that would be among the best; the
 * fewer pass, the further that must walk. The cheaper is taken, by the filter's estimate. If that was far too high, the
 * walk runs out before it has found enough, and the exact way is taken after all.
 */
import type { Slice } from '../../bytes/slice.ts';
import { distanceOf, measure } from '../../core/structures/hnsw/distances.ts';
import { Neighbours } from '../../core/structures/hnsw/neighbours.ts';
import type { DistanceKey, NodeId, Nodes } from '../../core/structures/hnsw/nodes.ts';
import { type NodeFilter, Search } from '../../core/structures/hnsw/search.ts';
import { DOCUMENT_WORD, type Place, type VectorIndex } from '../fields/vector-index.ts';
import type { Deadline } from '../query/deadline.ts';
import type { NearestNode } from '../query/syntax.ts';
import { DEFAULT_SEARCH_WIDTH } from '../schema/definition.ts';
import { type Column, END } from '../storage/column.ts';
import type { IdList } from './id-list.ts';
import type { Matcher } from './matcher.ts';

const BATCH_SIZE = 64;
const BYTES_BETWEEN_CHECKS = 1024 ** 2;
/** About how many vectors a walk measures for each that it keeps. */
const MEASURED_PER_KEPT = 12;
/** How much further than expected a filtered walk may go. */
const PATIENCE = 4;
/** So many more than are wanted are kept, so that among equally near ones the earliest written can be taken. */
const SPARE_COUNT = 4;
const FIRST_RANGE_WIDTH = 128;

/** Redis's default of 10 misses a third of the nearest, or more. Where no one has chosen, the width follows the size. */
function usualWidthFor(size: number): number {
  return Math.max(Math.round(40 * Math.log2(size / 2000)), 100);
}

type Visit = (place: Place, key: DistanceKey) => void;

/** Measures vectors of one tier many at a time, so that their cache misses overlap. */
class Batch {
  private readonly nodes = new Neighbours();

  constructor(
    private readonly index: VectorIndex,
    private readonly isListed: boolean,
    private readonly query: Slice,
    private readonly deadline: Deadline,
    private readonly visit: Visit,
  ) {}

  add(node: NodeId): void {
    this.nodes.append(node, 0);
    if (this.nodes.count === BATCH_SIZE) this.flush();
  }

  flush(): void {
    const { index, isListed } = this;
    const { ids, keys, count } = this.nodes;
    measure(index.nodesOf(isListed), index.layout, this.query, ids, count, keys);
    for (let at = 0; at < count; at++) this.visit(isListed ? ~ids[at] : ids[at], keys[at]);
    this.deadline.spend(count * workOf(index));
    this.nodes.clear();
  }
}

const workOf = ({ layout }: VectorIndex) => 8 + (layout.vectorBytes >> 6);
const oneNode = new Int32Array(1);
const oneKey = new Int32Array(1);

export class VectorProbe {
  private readonly query: Slice;

  constructor(
    private readonly index: VectorIndex,
    blob: Slice,
    private readonly deadline: Deadline,
  ) {
    this.query = index.layout.encode(blob);
  }

  /** To the nearest of a document's vectors. Undefined if it has none. */
  distanceTo(id: number): number | undefined {
    const { index, query } = this;
    let least: number | undefined;
    for (const place of index.places.get(id)) {
      this.deadline.spend(workOf(index));
      oneNode[0] = place < 0 ? ~place : place;
      measure(index.nodesOf(place < 0), index.layout, query, oneNode, 1, oneKey);
      const distance = index.layout.refine(distanceOf(oneKey[0]), query, index.vectorAt(place));
      if (least === undefined || distance < least) least = distance;
    }
    return least;
  }

  /** The ids of the nearest documents, nearest first. `stamps` tell when each was written. */
  nearest(node: NearestNode, filter: Matcher | undefined, stamps: Column): number[] {
    const { index } = this;
    if (node.count === 0 || index.documentCount === 0) return [];
    // A document can have several of the nearest vectors.
    const count = Math.min(node.count, index.documentCount) * index.peakCount + SPARE_COUNT;
    const best = new Neighbours();
    const offer: Visit = (place, key) => {
      if (best.count < count) best.push(place, key);
      else if (key < best.keys[0]) best.replaceTop(place, key);
    };
    const { searchWidth } = index.field.vector;
    const usualWidth = searchWidth === DEFAULT_SEARCH_WIDTH ? usualWidthFor(index.graph.size) : searchWidth;
    const width = Math.max(count, Math.min(node.width ?? usualWidth, index.graph.size));
    if (filter === undefined) this.searchTiers(count, width, offer);
    else if (node.isExact || !this.searchFiltered(count, width, offer, filter)) {
      best.clear();
      this.measureAll(filter, offer);
    }
    const found = Array.from(best.ids.subarray(0, best.count), (place, at) => ({
      id: index.documentAt(place),
      key: best.keys[at],
    }));
    found.sort((a, b) => a.key - b.key || stamps.get(a.id) - stamps.get(b.id));
    return [...new Set(found.map(({ id }) => id))].slice(0, node.count);
  }

  /** The graph is searched more and more widely, until most of what is found lies beyond the radius. */
  listWithin(radius: number, epsilon: number, ids: IdList): void {
    const { graph, list } = this.index;
    const offer: Visit = (place, key) => {
      const id = distanceOf(key) <= Math.fround(radius) ? this.index.documentAt(place) : undefined;
      if (id !== undefined && this.isWithin(id, radius)) ids.add(id);
    };
    const listed = new Batch(this.index, true, this.query, this.deadline, offer);
    for (let node = 0; node < list.nodes.idLimit; node++) listed.add(node);
    listed.flush();
    for (let width = FIRST_RANGE_WIDTH, isEnough = graph.size === 0; !isEnough; width *= 4) {
      let insideCount = 0;
      this.drain(graph.search(this.query, width, false), false, (place, key) => {
        if (distanceOf(key) <= radius * (1 + epsilon)) insideCount++;
        offer(place, key);
      });
      isEnough = insideCount <= width / 2 || width >= graph.size;
    }
  }

  isWithin(id: number, radius: number): boolean {
    const isDouble = this.index.field.vector.componentType === 'FLOAT64';
    return (this.distanceTo(id) ?? Number.NaN) <= (isDouble ? radius : Math.fround(radius));
  }

  /** Returns false if the exact way is the better, or turns out to be needed. */
  private searchFiltered(count: number, width: number, offer: Visit, filter: Matcher): boolean {
    const { graph, list, documentCount } = this.index;
    const visits = graph.size === 0 ? 0 : width * Math.max(documentCount / filter.estimate, 1);
    if (!(filter.estimate > list.nodes.idLimit / 2 + visits * MEASURED_PER_KEPT)) return false;
    return this.searchTiers(count, width, offer, (nodes) => ({
      accepts: (node: NodeId) => filter.matches(nodes.ownerWord(node, DOCUMENT_WORD)),
      maxVisits: PATIENCE * visits,
      work: 0,
    }));
  }

  /** Returns whether the walk found as many as it set out to. */
  private searchTiers(count: number, width: number, offer: Visit, filterOf?: (nodes: Nodes) => NodeFilter): boolean {
    const { list, graph } = this.index;
    this.drain(Search.begin(list, this.query).startScan(count, filterOf?.(list.nodes)), true, offer);
    if (graph.size === 0) return true;
    const search = graph.search(this.query, width, false, filterOf?.(graph.nodes));
    return this.drain(search, false, offer) >= Math.min(width, graph.size);
  }

  /** Runs a search to its end, and returns how many it found. */
  private drain(search: Search, isListed: boolean, visit: Visit): number {
    while (!search.advance(BYTES_BETWEEN_CHECKS)) this.deadline.check();
    const { ids, keys, count } = search.finish();
    for (let at = 0; at < count; at++) visit(isListed ? ~ids[at] : ids[at], keys[at]);
    search.end();
    return count;
  }

  private measureAll(filter: Matcher, visit: Visit): void {
    const { index, query, deadline } = this;
    const { places } = index;
    const listed = new Batch(index, true, query, deadline, visit);
    const linked = new Batch(index, false, query, deadline, visit);
    for (let id = filter.seek(0); id !== END; id = filter.seek(id + 1)) {
      deadline.spend(1);
      for (let ordinal = places.lengthOf(id) - 1; ordinal >= 0; ordinal--) {
        const place = places.at(id, ordinal);
        if (place < 0) listed.add(~place);
        else linked.add(place);
      }
    }
    listed.flush();
    linked.flush();
  }
}
