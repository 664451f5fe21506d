/** Checks links that came from outside without their distances, and measures them. */
import { type Metric, measure } from './distances.ts';
import { Neighbours } from './neighbours.ts';
import { LinkList, type NodeId, type Nodes } from './nodes.ts';

/** No distance has this key. */
export const UNMEASURED = -0x8000_0000;

const own = new LinkList();
const other = new LinkList();
const later = new Neighbours();

function measureLayer(nodes: Nodes, metric: Metric, id: NodeId, layer: number): boolean {
  const { count } = nodes.linksOf(id, layer, own);
  later.clear();
  for (let index = 0; index < count; index++) {
    if (own.idAt(index) > id) later.append(own.idAt(index), UNMEASURED);
    else if (own.distanceAt(index) === UNMEASURED) return false;
  }
  measure(nodes, metric, nodes.vectorOf(id), later.ids, later.count, later.keys);
  for (let index = 0, taken = 0; index < count; index++) {
    const neighbour = own.idAt(index);
    if (neighbour < id) continue;
    const back = nodes.levelOf(neighbour) < layer ? -1 : nodes.linksOf(neighbour, layer, other).indexOf(id);
    if (back < 0 || other.distanceAt(back) !== UNMEASURED) return false;
    own.set(index, neighbour, later.keys[taken]);
    other.set(back, id, later.keys[taken++]);
  }
  return true;
}

/**
 * To be called for every id in rising order, once each has a node. The lower end of a link measures it for both, so a
 * link that is one-sided, repeated or leads to its own node shows up, and the result is then false.
 */
export function measureRestoredLinks(nodes: Nodes, metric: Metric, id: NodeId): boolean {
  for (let layer = nodes.levelOf(id); layer >= 0; layer--) if (!measureLayer(nodes, metric, id, layer)) return false;
  return true;
}
