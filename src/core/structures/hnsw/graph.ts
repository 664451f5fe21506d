/**
 * A hierarchical navigable small world (Malkov and Yashunin, arXiv:1603.09320): an index that finds the vectors nearest
 * to a given one, approximately, in about logarithmic time.
 *
 * Every node is in layer 0, and each layer has about one in `linkCount` of the nodes of the one below. A search goes
 * greedily through the sparse upper layers to come close, and then walks layer 0 more widely.
 *
 * Ids are dense: the last node takes over the id of one that leaves. That waits while a capture or a paused search has
 * the graph pinned, and later changes catch up with it.
 */

import type { Slice } from '../../../bytes/slice.ts';
import type { Random } from '../../../numbers/random.ts';
import type { Relocate } from '../../memory/ref.ts';
import type { ArenaAccount } from '../arena-account.ts';
import type { Capture } from '../capture.ts';
import type { DescriptorReader, DescriptorWriter } from '../descriptor.ts';
import type { Metric } from './distances.ts';
import { type Linkable, Linker } from './linking.ts';
import { NO_NODE, type NodeId, Nodes } from './nodes.ts';
import { UNMEASURED } from './restoring.ts';
import { type NodeFilter, Search } from './search.ts';

/** Whoever keeps the ids of a graph's nodes. Each node has two words for it. */
export interface GraphOwner {
  /** Called after a node has been given this id in place of another. */
  renumbered(id: NodeId): void;
}

export const MAX_LEVEL = 16;
const VACANCIES_FILLED_AT_ONCE = 4;
const NODES_IN_A_STEP = 32;
const NODES_IN_A_COMPACTION_STEP = 512;
/** A walk measures about this many nodes for each that it keeps, so in a graph of no more a scan is as quick. */
const SCAN_FACTOR = 8;
const GRAPH_HEAP_BYTES = 256;
const VACANCY_HEAP_BYTES = 12;

export class Graph implements Linkable {
  size = 0;
  entry = NO_NODE;
  readonly nodes: Nodes;
  private pinCount = 0;
  /** The ids that have lost their nodes. Some may have been dropped since. */
  private readonly vacancies: NodeId[] = [];
  private preserve: ((id: NodeId) => void) | undefined = undefined;

  /** An empty one, or the one that a descriptor stands for. Layer 0 has room for twice `linkCount` links a node. */
  constructor(
    account: ArenaAccount,
    private readonly random: Random,
    private readonly owner: GraphOwner,
    readonly metric: Metric,
    readonly linkCount: number,
    descriptor?: DescriptorReader,
  ) {
    this.nodes = new Nodes(account, metric.vectorBytes);
    if (descriptor === undefined) return;
    this.size = this.nodes.idLimit = descriptor.word();
    this.entry = descriptor.word();
    this.nodes.pointAt(descriptor.ref());
  }

  get isParkable(): boolean {
    return this.pinCount === 0 && this.size === this.nodes.idLimit;
  }

  get heapBytes(): number {
    return GRAPH_HEAP_BYTES + this.vacancies.length * VACANCY_HEAP_BYTES;
  }

  park(out: DescriptorWriter): void {
    out.word(this.size);
    out.word(this.entry);
    out.word(this.nodes.directory);
  }

  capacityOf(layer: number): number {
    return layer === 0 ? 2 * this.linkCount : this.linkCount;
  }

  /** Makes a node that is linked to nothing, for `connect` or `remove`. If that throws, the graph is as it was. */
  create(vector: Slice): NodeId {
    const capacities = [this.capacityOf(0)];
    while (capacities.length <= MAX_LEVEL && this.random.below(this.linkCount) === 0) capacities.push(this.linkCount);
    this.fillVacancies();
    const id = this.nodes.takeId();
    try {
      this.nodes.create(id, vector, capacities);
    } catch (error) {
      this.nodes.idLimit--;
      throw error;
    }
    this.size++;
    return id;
  }

  /** Makes the node for an id from `nodes.takeId`, with links that `measureRestoredLinks` has yet to check. */
  restore(id: NodeId, vector: Slice, linksByLayer: readonly (readonly NodeId[])[]): void {
    const { nodes } = this;
    nodes.create(
      id,
      vector,
      linksByLayer.map((links, layer) => Math.max(links.length, this.capacityOf(layer))),
    );
    for (const [layer, links] of linksByLayer.entries()) {
      const list = nodes.linksOf(id, layer);
      for (const neighbour of links) list.add(neighbour, UNMEASURED);
    }
    if (this.size++ === 0 || nodes.levelOf(id) > nodes.levelOf(this.entry)) this.entry = id;
  }

  /** Fills an empty graph with copies of another's nodes, under the same ids. The owner's words are 0. */
  copyNodesOf(source: Graph): void {
    const { nodes } = this;
    while (nodes.idLimit < source.nodes.idLimit) {
      const id = nodes.takeId();
      if (source.nodes.has(id)) nodes.copy(id, source.nodes.blockOf(id));
      else this.vacancies.push(id);
    }
    this.size = source.size;
    this.entry = source.entry;
  }

  /** Links a new node, choosing among its `width` nearest in each layer. */
  connect(id: NodeId, width: number): void {
    const { nodes } = this;
    const level = nodes.levelOf(id);
    const topLayer = this.entry === NO_NODE ? -1 : nodes.levelOf(this.entry);
    const search = Search.begin(this, nodes.vectorOf(id));
    let from = topLayer < 0 ? NO_NODE : search.descendTo(level);
    for (let layer = Math.min(level, topLayer); layer >= 0; layer--) {
      const candidates = search.startWalk(from, layer, Math.max(width, this.linkCount)).finish();
      from = candidates.ids[0];
      new Linker(this, layer).connect(id, candidates);
    }
    search.end();
    if (level > topLayer) this.entry = id;
  }

  /** Other nodes may be renumbered by this, as by `create`. */
  remove(id: NodeId): void {
    const { nodes } = this;
    this.willChange(id);
    const linkers = Array.from({ length: nodes.levelOf(id) + 1 }, (_, layer) => new Linker(this, layer));
    const orphans = linkers.map((linker) => linker.disconnect(id));
    nodes.free(id);
    this.size--;
    if (id === this.entry) this.entry = orphans.findLast((ids) => ids.length > 0)?.[0] ?? this.findHighest();
    for (const [layer, linker] of linkers.entries()) linker.mend(orphans[layer]);
    this.vacancies.push(id);
    this.fillVacancies();
  }

  /** Begins to look for the `width` nodes nearest to a vector. The graph must be pinned while the search pauses. */
  search(query: Slice, width: number, isExact: boolean, filter?: NodeFilter): Search {
    const search = Search.begin(this, query);
    const isSmall = this.size <= width * SCAN_FACTOR && this.size <= (filter?.maxVisits ?? this.size);
    if (isExact || isSmall) return search.startScan(width, filter);
    return search.startWalk(search.descendTo(0), 0, width, filter);
  }

  /** Until as many calls of `unpin`, each id stays with its node, and new nodes get higher ids than all before. */
  pin(): void {
    this.pinCount++;
  }

  unpin(): void {
    this.pinCount--;
  }

  /** Hands `visit` the nodes that the graph has now, with the links that they have now. See Capture. */
  capture(visit: (id: NodeId) => void): Capture {
    const { nodes } = this;
    const { idLimit } = nodes;
    const visitedBits = new Int32Array(Math.ceil(idLimit / 32));
    let cursor = 0;
    const preserve = (id: NodeId): void => {
      if (id < cursor || id >= idLimit || (visitedBits[id >> 5] & (1 << id)) !== 0) return;
      visitedBits[id >> 5] |= 1 << id;
      // Once `release` has passed an id, the directory no longer has it.
      if (id < nodes.idLimit && nodes.has(id)) visit(id);
    };
    const cancel = (): void => {
      if (this.preserve !== preserve) return;
      this.preserve = undefined;
      this.unpin();
    };
    const step = (): boolean => {
      for (const end = Math.min(cursor + NODES_IN_A_STEP, idLimit); cursor < end; cursor++) preserve(cursor);
      if (cursor === idLimit) cancel();
      return cursor === idLimit;
    };
    this.preserve = preserve;
    this.pin();
    return { step, cancel };
  }

  /** For the owner to call before it changes what a capture reads of a node. */
  willChange(id: NodeId): void {
    this.preserve?.(id);
  }

  forEach(visit: (id: NodeId) => void): void {
    for (let id = 0; id < this.nodes.idLimit; id++) if (this.nodes.has(id)) visit(id);
  }

  /** Frees about `effort` nodes, each after `dispose` has seen it, and returns whether that was all. */
  release(effort: number, dispose: (id: NodeId) => void): boolean {
    const { nodes } = this;
    for (let left = effort; left > 0 && nodes.idLimit > 0; left--, nodes.idLimit--) {
      const id = nodes.idLimit - 1;
      if (!nodes.has(id)) continue;
      this.willChange(id);
      dispose(id);
      nodes.free(id);
    }
    if (nodes.idLimit === 0) nodes.freeDirectory();
    return nodes.idLimit === 0;
  }

  /** One step of compaction, which shows `visit` each node that it has offered. 0 both starts and ends a pass. */
  compact(cursor: number, relocate: Relocate, visit: (id: NodeId) => void): number {
    const { nodes } = this;
    if (cursor === 0) nodes.relocateDirectory(relocate);
    const end = Math.min(cursor + NODES_IN_A_COMPACTION_STEP, nodes.idLimit);
    for (let id = cursor; id < end; id++) {
      if (!nodes.has(id)) continue;
      nodes.setBlock(id, relocate(nodes.blockOf(id)));
      visit(id);
    }
    return end < nodes.idLimit ? end : 0;
  }

  private findHighest(): NodeId {
    let highest = NO_NODE;
    this.forEach((id) => {
      if (highest === NO_NODE || this.nodes.levelOf(id) > this.nodes.levelOf(highest)) highest = id;
    });
    return highest;
  }

  private fillVacancies(): void {
    const { nodes, vacancies } = this;
    if (this.pinCount > 0) return;
    for (let left = VACANCIES_FILLED_AT_ONCE; left > 0 && this.size < nodes.idLimit; left--) {
      const last = nodes.idLimit - 1;
      if (nodes.has(last)) this.renumber(last, this.takeVacancy());
      nodes.dropLastId();
    }
    if (this.size === nodes.idLimit) vacancies.length = 0;
  }

  private takeVacancy(): NodeId {
    for (;;) {
      const id = this.vacancies.pop() as NodeId;
      if (id < this.nodes.idLimit && !this.nodes.has(id)) return id;
    }
  }

  private renumber(old: NodeId, id: NodeId): void {
    const { nodes } = this;
    nodes.setBlock(id, nodes.blockOf(old));
    for (let layer = nodes.levelOf(id); layer >= 0; layer--) {
      for (const neighbour of nodes.linksOf(id, layer).ids()) {
        const links = nodes.linksOf(neighbour, layer);
        const index = links.indexOf(old);
        links.set(index, id, links.distanceAt(index));
      }
    }
    if (this.entry === old) this.entry = id;
    this.owner.renumbered(id);
  }
}
