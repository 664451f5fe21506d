/**
 * An outline and the holes in it.
 *
 * Edges that follow each other lie close together. So halving the list of edges again and again gives a tree of boxes
 * that is good enough to find those near a point or another edge without looking at the rest.
 */
import { Box } from './box.ts';
import { cross, dot, type Edge, isOnEdge, sideOf, type Vector } from './geometry.ts';
import type { Surface } from './surfaces.ts';

export type Location = 'inside' | 'boundary' | 'outside';
export type Ring = readonly Edge[];

type Node = { readonly box: Box } & ({ readonly edge: Edge } | { readonly halves: readonly Node[] });

export class Polygon {
  readonly edges: readonly Edge[];
  private readonly root: Node;
  private readonly outside: Vector;

  /** The first ring is the outline. */
  constructor(
    readonly rings: readonly Ring[],
    readonly surface: Surface,
  ) {
    this.edges = rings.flat();
    this.root = this.nodeOver(0, this.edges.length);
    this.outside = surface.outsideOf(rings[0]);
  }

  get box(): Box {
    const extremes = this.surface.extremes.filter((point) => this.locate(point) !== 'outside');
    return extremes.reduce((box, point) => box.joinedWith(Box.around(point)), this.root.box);
  }

  /** All that may meet `edge`, and perhaps a few more. */
  edgesNear(edge: Edge): Edge[] {
    const near = this.boxOf(edge);
    return this.edgesIn((box) => box.overlaps(near));
  }

  /** A point is inside if the way from it to a point outside crosses the boundary an odd number of times. */
  locate(point: Vector): Location {
    if (this.edgesNear({ from: point, to: point }).some((edge) => isOnEdge(edge, point))) return 'boundary';
    const way = cross(point, this.outside);
    let isInside = false;
    for (const edge of this.edgesIn((box) => box.isCutBy(way))) {
      // A corner that is exactly on the way counts as right of it, so its two edges are counted once between them.
      const turn = Number(dot(way, edge.to) > 0) - Number(dot(way, edge.from) > 0);
      if (turn === 0 || sideOf(edge, point) !== turn) continue;
      if (Math.sign(dot(cross(edge.from, edge.to), this.outside)) === -turn) isInside = !isInside;
    }
    return isInside ? 'inside' : 'outside';
  }

  private edgesIn(isWanted: (box: Box) => boolean): Edge[] {
    const edges: Edge[] = [];
    const pending = [this.root];
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      if (!isWanted(node.box)) continue;
      if ('edge' in node) edges.push(node.edge);
      else pending.push(...node.halves);
    }
    return edges;
  }

  private nodeOver(from: number, to: number): Node {
    if (to - from === 1) return { box: this.boxOf(this.edges[from]), edge: this.edges[from] };
    const middle = (from + to) >> 1;
    const halves = [this.nodeOver(from, middle), this.nodeOver(middle, to)];
    return { box: halves[0].box.joinedWith(halves[1].box), halves };
  }

  private boxOf(edge: Edge): Box {
    const bulge = this.surface.bulgeOf(edge);
    return Box.around(edge.from, bulge).joinedWith(Box.around(edge.to, bulge));
  }
}
