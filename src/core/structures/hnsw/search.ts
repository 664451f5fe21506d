/**
 * The search for a vector's nearest nodes, in steps between which the graph may change.
 *
 * A walk through a layer keeps the best nodes that it has met, and a frontier of those whose links it has yet to follow.
 * It always follows the nearest of these, and ends when even that one is farther than all the best. A scan simply
 * measures every node.
 *
 * While a graph is pinned, no id is given to a second node. So a search that has paused can pass over the ids that have
 * lost their nodes, and finds all the nodes that came meanwhile by ending with a scan of the new ids.
 */
import { Slice } from '../../../bytes/slice.ts';
import { type Metric, measure } from './distances.ts';
import { Neighbours } from './neighbours.ts';
import { LinkList, NO_NODE, type NodeId, type Nodes } from './nodes.ts';

/** What a search reads of a graph. */
export interface Searchable {
  readonly nodes: Nodes;
  readonly metric: Metric;
  /** Where walks begin: a node of the highest level. */
  readonly entry: NodeId;
}

/** Chooses the nodes that may be found. A walk still passes through the others. */
export interface NodeFilter {
  accepts(id: NodeId): boolean;
  /** A walk gives up on coming to so many nodes whose links it would follow. */
  readonly maxVisits: number;
  /** What its calls have cost so far, in the unit of `Search.advance`. */
  readonly work: number;
}

const SCAN_BATCH = 64;
/** What it costs to reach a node, beside the bytes of its vector. */
const NODE_WORK = 256;
/** A search that has grown past this is not kept for the next. */
const MAX_KEPT_COUNT = 64 * 1024;

const links = new LinkList();
let spare: Search | undefined;

export class Search {
  private graph: Searchable | undefined = undefined;
  private query = new Slice();
  private filter: NodeFilter | undefined = undefined;
  private layer = 0;
  private width = 0;
  private visitsLeft = 0;
  /** A walk keeps to the ids below this, and a scan goes on from it. */
  private scannedTo = 0;
  private work = 0;
  private readonly best = new Neighbours();
  /** Its keys are inverted, so that the nearest is on top. */
  private readonly frontier = new Neighbours();
  private readonly batch = new Neighbours();
  /** The nodes that the walk has met: a bit for each id, and a list by which to clear those. */
  private metBits = new Int32Array(0);
  private readonly met = new Neighbours();

  /** The query must stay as it is until `end`. */
  static begin(graph: Searchable, query: Slice): Search {
    const search = spare ?? new Search();
    spare = undefined;
    search.graph = graph;
    search.query = query;
    return search;
  }

  /** Lets its memory serve the next search. */
  end(): void {
    this.graph = this.filter = undefined;
    this.query = new Slice();
    if (Math.max(this.met.ids.length, this.best.ids.length) <= MAX_KEPT_COUNT) spare = this;
  }

  /** Sets out to find the `width` nearest nodes exactly. */
  startScan(width: number, filter?: NodeFilter): this {
    this.width = width;
    this.filter = filter;
    this.scannedTo = 0;
    this.best.clear();
    this.frontier.clear();
    return this;
  }

  /** Sets out to find about the `width` nearest nodes of a layer, from one of its nodes. */
  startWalk(from: NodeId, layer: number, width: number, filter?: NodeFilter): this {
    const { idLimit } = (this.graph as Searchable).nodes;
    const { met } = this;
    this.startScan(width, filter);
    this.layer = layer;
    this.visitsLeft = filter?.maxVisits ?? Number.POSITIVE_INFINITY;
    this.scannedTo = idLimit;
    for (let index = 0; index < met.count; index++) this.metBits[met.ids[index] >> 5] = 0;
    met.clear();
    if (this.metBits.length * 32 < idLimit) this.metBits = new Int32Array(Math.ceil(idLimit / 16));
    this.batch.clear();
    this.meet(from);
    this.takeBatch(true);
    return this;
  }

  /** From the graph's entry down to a layer, the nearest node that a greedy walk comes to. */
  descendTo(layer: number): NodeId {
    const { nodes, entry } = this.graph as Searchable;
    let nearest = entry;
    for (let above = nodes.levelOf(entry); above > layer; above--) {
      nearest = this.startWalk(nearest, above, 1).finish().ids[0];
    }
    return nearest;
  }

  /** Does about so much work, counted in bytes of vectors, and returns whether the search is complete. */
  advance(maxWork: number): boolean {
    const { nodes } = this.graph as Searchable;
    const { filter } = this;
    this.work = -(filter?.work ?? 0);
    while (this.work + (filter?.work ?? 0) < maxWork) {
      const id = this.takeFromFrontier();
      if (id !== NO_NODE) this.followLinks(nodes, id);
      else if (this.scannedTo < nodes.idLimit) this.scanBatch(nodes);
      else return true;
    }
    return false;
  }

  /**
   * Completes the search, and gives what it found, nearest first, until it starts again. If it has paused, some of
   * those nodes may be gone.
   */
  finish(): Neighbours {
    this.advance(Number.POSITIVE_INFINITY);
    return this.best.sort();
  }

  private takeFromFrontier(): NodeId {
    const { frontier, best } = this;
    if (frontier.count === 0) return NO_NODE;
    if ((best.count === this.width && ~frontier.keys[0] > best.keys[0]) || --this.visitsLeft <= 0) {
      frontier.clear();
      return NO_NODE;
    }
    const id = frontier.ids[0];
    frontier.pop();
    return id;
  }

  private meet(id: NodeId): void {
    const { metBits } = this;
    if (id >= this.scannedTo || (metBits[id >> 5] & (1 << id)) !== 0) return;
    metBits[id >> 5] |= 1 << id;
    this.met.append(id, 0);
    this.batch.append(id, 0);
  }

  private followLinks(nodes: Nodes, id: NodeId): void {
    if (!nodes.has(id)) return;
    const { count } = nodes.linksOf(id, this.layer, links);
    this.batch.clear();
    for (let index = 0; index < count; index++) this.meet(links.idAt(index));
    this.takeBatch(true);
  }

  private scanBatch(nodes: Nodes): void {
    const end = Math.min(this.scannedTo + SCAN_BATCH, nodes.idLimit);
    this.batch.clear();
    for (let id = this.scannedTo; id < end; id++) if (nodes.has(id)) this.batch.append(id, 0);
    this.scannedTo = end;
    this.takeBatch(false);
  }

  private takeBatch(isWalking: boolean): void {
    const { nodes, metric } = this.graph as Searchable;
    const { best, filter, width } = this;
    const { ids, keys, count } = this.batch;
    measure(nodes, metric, this.query, ids, count, keys);
    this.work += (count + 1) * (metric.vectorBytes + NODE_WORK);
    for (let index = 0; index < count; index++) {
      const id = ids[index];
      const key = keys[index];
      if (best.count === width && key >= best.keys[0]) continue;
      if (isWalking) this.frontier.push(id, ~key);
      if (filter !== undefined && !filter.accepts(id)) continue;
      if (best.count === width) best.replaceTop(id, key);
      else best.push(id, key);
    }
  }
}
