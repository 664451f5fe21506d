/** Reads POINT and POLYGON in Well-Known Text. */
import { CommandError } from '../../core/common/command-error.ts';
import { crossEachOther, type Edge, isOnEdge, isSamePoint, meet, type Vector } from './geometry.ts';
import { Polygon, type Ring } from './polygon.ts';
import type { Shape } from './relations.ts';
import { type CoordinateSystem, SURFACES, type Surface } from './surfaces.ts';

export const MAX_SHAPE_POINTS = 100_000;
/** Checking a sound outline takes a few comparisons for each edge. A tangle of long ones could take minutes. */
const MAX_COMPARISONS = 20 * MAX_SHAPE_POINTS;

const OUTERMOST = /^(point|polygon)\s*\((.*)\)$/is;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

const refusal = (reason: string) => new CommandError(`Invalid geometry: ${reason}`);

/** Throws a CommandError that says what is wrong. A ring may run either way round, and is closed if it is open. */
export function parseShape(text: string, system: CoordinateSystem): Shape {
  const surface = SURFACES[system];
  const [, kind, inside] = OUTERMOST.exec(text.trim()) ?? [];
  if (kind === undefined) throw refusal('expected POINT(x y) or POLYGON((x y, ...))');
  if (kind.toLowerCase() === 'point') return parsePoint(inside, surface);
  if (inside.split(',', MAX_SHAPE_POINTS + 1).length > MAX_SHAPE_POINTS) {
    throw refusal(`more than ${MAX_SHAPE_POINTS} points`);
  }
  const rings = /^\((.*)\)$/s.exec(inside.trim())?.[1].split(/\)\s*,\s*\(/);
  if (rings === undefined) throw refusal('each ring of a polygon needs parentheses of its own');
  const polygon = new Polygon(
    rings.map((ring) => parseRing(ring, surface)),
    surface,
  );
  checkEdges(polygon);
  checkHoles(polygon);
  return polygon;
}

function parsePoint(text: string, surface: Surface): Vector {
  const words = text.trim().split(/\s+/, 3);
  if (words.length !== 2 || !words.every((word) => NUMBER.test(word))) throw refusal('a point is two numbers');
  const point = surface.pointAt(Number(words[0]), Number(words[1]));
  if (point === undefined) throw refusal('a coordinate is out of range');
  return point;
}

function parseRing(text: string, surface: Surface): Ring {
  const written = text.split(',').map((point) => parsePoint(point, surface));
  const corners = written.filter((point, index) => !isSamePoint(point, written[(index + 1) % written.length]));
  if (corners.length < 3) throw refusal('a ring needs three different points');
  return corners.map((from, index) => ({ from, to: corners[(index + 1) % corners.length] }));
}

/** A ring must not touch itself. Different rings may touch, but not cross. */
function checkEdges(polygon: Polygon): void {
  const ringOf = new Map(polygon.rings.flatMap((ring) => ring.map((edge) => [edge, ring])));
  const clash = (edge: Edge, other: Edge) => {
    if (edge.to === other.from) return isOnEdge(edge, other.to) || isOnEdge(other, edge.from);
    if (edge === other || other.to === edge.from) return false;
    return ringOf.get(edge) === ringOf.get(other) ? meet(edge, other) : crossEachOther(edge, other);
  };
  let comparisons = 0;
  for (const edge of polygon.edges) {
    const near = polygon.edgesNear(edge);
    comparisons += near.length;
    if (comparisons > MAX_COMPARISONS) throw refusal('too many edges lie close together');
    if (near.some((other) => clash(edge, other))) throw refusal('the boundary crosses itself');
  }
}

function checkHoles({ rings: [outline, ...holes], surface }: Polygon): void {
  if (holes.length === 0) return;
  const whole = new Polygon([outline], surface);
  const isStray = (hole: Ring) => hole.some(({ from }) => whole.locate(from) === 'outside');
  if (holes.some(isStray)) throw refusal('a hole lies outside the polygon');
}
