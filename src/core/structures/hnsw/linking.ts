/**
 * Which nodes are linked. Every link goes both ways, so a node that leaves knows all who refer to it.
 *
 * A new node takes its nearest candidates, but passes over one that is nearer to a neighbour already taken than to the
 * node itself: a walk gets there through that neighbour, and the link is better spent on another direction.
 *
 * A candidate whose list is full gives up its longest link for a shorter one. That link may be the only way out of a
 * dense cluster, so unless its ends have a neighbour in common, the new node is spliced into it. An insertion thus never
 * cuts a path. A removal joins the neighbours that it leaves, first those that have no link among themselves.
 */
import { Slice } from '../../../bytes/slice.ts';
import { measure } from './distances.ts';
import { Neighbours } from './neighbours.ts';
import { type DistanceKey, LinkList, NO_NODE, type NodeId, type Nodes } from './nodes.ts';
import { Search, type Searchable } from './search.ts';

export interface Linkable extends Searchable {
  /** How many links a node makes for itself in a layer. */
  readonly linkCount: number;
  /** To be told before a node's links change. */
  willChange(id: NodeId): void;
}

/** How many of a leaving node's neighbours each of them considers in its place. */
const MAX_STAND_INS = 64;
/** The width of the search for a node that a departure has left with too few links. */
const REPAIR_WIDTH = 64;

const own = new LinkList();
const other = new LinkList();
const probed = new LinkList();
const vector = new Slice();
const open = new Neighbours();
const measured = new Neighbours();

/** Changes the links of one layer. */
export class Linker {
  private readonly nodes: Nodes;
  /** No node is brought below this by another's arrival. */
  private readonly minLinks: number;

  constructor(
    private readonly graph: Linkable,
    private readonly layer: number,
  ) {
    this.nodes = graph.nodes;
    this.minLinks = graph.linkCount >> 1;
  }

  /** Links a node to some of the candidates, which come nearest first. */
  connect(id: NodeId, candidates: Neighbours): void {
    const { ids, keys, count } = candidates;
    this.nodes.linksOf(id, this.layer, own);
    this.connectInAllDirections(id, candidates);
    // Only a node that is still short of links may push out one that is better than its own.
    for (const insists of [false, true]) {
      for (let index = 0; index < count && own.count < this.minLinks; index++) {
        this.tryLink(id, ids[index], keys[index], insists);
      }
    }
  }

  /** Takes away a node's links, and returns the neighbours that it had. */
  disconnect(id: NodeId): Int32Array {
    const neighbours = this.nodes.linksOf(id, this.layer, probed).ids();
    for (const neighbour of neighbours) this.unlink(id, neighbour);
    return neighbours;
  }

  /** Links the former neighbours of a node among themselves, so that the paths through it remain. */
  mend(orphans: Int32Array): void {
    for (let from = 0; from < orphans.length; from += MAX_STAND_INS) {
      const group = orphans.subarray(Math.max(from - 1, 0), from + MAX_STAND_INS);
      this.joinParts(group);
      for (const orphan of group) this.linkToNearest(orphan, group);
    }
    for (const orphan of orphans) if (this.countOf(orphan) < this.minLinks) this.reconnect(orphan);
  }

  private connectInAllDirections(id: NodeId, candidates: Neighbours): void {
    const { nodes, graph } = this;
    // The farthest come first, so that the nearest can be taken off the end.
    open.clear();
    for (let index = candidates.count - 1; index >= 0; index--)
      open.append(candidates.ids[index], candidates.keys[index]);
    measured.reserve(open.count);
    const { ids, keys } = open;
    for (let left = open.count, wanted = graph.linkCount - own.count; left > 0 && wanted > 0 && !own.isFull; ) {
      left--;
      if (!this.tryLink(id, ids[left], keys[left], false)) continue;
      wanted--;
      measure(nodes, graph.metric, nodes.vectorOf(ids[left], vector), ids, left, measured.keys);
      let kept = 0;
      for (let index = 0; index < left; index++) {
        if (measured.keys[index] < keys[index]) continue;
        ids[kept] = ids[index];
        keys[kept++] = keys[index];
      }
      left = kept;
    }
  }

  /** `own` must be the list of `id`, and have room. */
  private tryLink(id: NodeId, candidate: NodeId, distance: DistanceKey, insists: boolean): boolean {
    if (candidate === id || own.indexOf(candidate) >= 0) return false;
    if (this.nodes.linksOf(candidate, this.layer, other).isFull) {
      const longest = other.findLongest();
      if (other.distanceAt(longest) <= distance && !insists) return false;
      if (!this.reroute(id, candidate, other.idAt(longest))) return false;
    }
    this.link(id, candidate, distance);
    return true;
  }

  /** Takes away the link from a candidate, whose list is `other`, to its far end, if another way can be left. */
  private reroute(id: NodeId, candidate: NodeId, farEnd: NodeId): boolean {
    const { nodes, graph } = this;
    const far = nodes.linksOf(farEnd, this.layer, probed);
    const isSpare = far.count > this.minLinks && far.sharesNodeWith(other);
    const needsSplice = !isSpare && own.indexOf(farEnd) < 0;
    if (needsSplice && own.count + 2 > own.capacity) return false;
    this.unlink(candidate, farEnd);
    if (!needsSplice) return true;
    measured.clear().append(farEnd, 0);
    measure(nodes, graph.metric, nodes.vectorOf(id, vector), measured.ids, 1, measured.keys);
    this.link(id, farEnd, measured.keys[0]);
    return true;
  }

  /** Links the nodes of a group that the links among them leave apart, as far as their lists have room. */
  private joinParts(group: Int32Array): void {
    const parts = Array.from(group.keys());
    const join = (a: number, b: number): void => {
      const [kept, lost] = [parts[a], parts[b]];
      for (let index = 0; kept !== lost && index < parts.length; index++)
        if (parts[index] === lost) parts[index] = kept;
    };
    for (const [index, id] of group.entries()) {
      this.nodes.linksOf(id, this.layer, own);
      for (let peer = 0; peer < index; peer++) if (own.indexOf(group[peer]) >= 0) join(index, peer);
    }
    for (const [index, id] of group.entries()) {
      const linked = this.linkToNearest(
        id,
        group.filter((_, peer) => parts[peer] !== parts[index]),
      );
      if (linked !== NO_NODE) join(index, group.indexOf(linked));
    }
  }

  /** Returns the peer that it chose, or NO_NODE. */
  private linkToNearest(id: NodeId, peers: Int32Array): NodeId {
    const { nodes, layer } = this;
    if (nodes.linksOf(id, layer, own).isFull) return NO_NODE;
    measured.clear();
    for (const peer of peers) {
      if (peer !== id && own.indexOf(peer) < 0 && !nodes.linksOf(peer, layer, other).isFull) measured.append(peer, 0);
    }
    const { ids, keys, count } = measured;
    if (count === 0) return NO_NODE;
    measure(nodes, this.graph.metric, nodes.vectorOf(id, vector), ids, count, keys);
    let nearest = 0;
    for (let index = 1; index < count; index++) if (keys[index] < keys[nearest]) nearest = index;
    this.link(id, ids[nearest], keys[nearest]);
    return ids[nearest];
  }

  private reconnect(id: NodeId): void {
    const { graph, nodes, layer } = this;
    if (nodes.levelOf(graph.entry) < layer) return;
    const search = Search.begin(graph, nodes.vectorOf(id));
    const nearest = search.descendTo(layer);
    // A walk that starts at the node itself might never leave its few neighbours.
    this.connect(id, search.startWalk(nearest === id ? graph.entry : nearest, layer, REPAIR_WIDTH).finish());
    search.end();
  }

  private countOf(id: NodeId): number {
    return this.nodes.linksOf(id, this.layer, probed).count;
  }

  private link(a: NodeId, b: NodeId, distance: DistanceKey): void {
    this.listToChange(a).add(b, distance);
    this.listToChange(b).add(a, distance);
  }

  private unlink(a: NodeId, b: NodeId): void {
    this.listToChange(a).remove(b);
    this.listToChange(b).remove(a);
  }

  private listToChange(id: NodeId): LinkList {
    this.graph.willChange(id);
    return this.nodes.linksOf(id, this.layer, probed);
  }
}
