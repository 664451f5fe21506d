import { Box } from './box.ts';
import { Polygon } from './polygon.ts';
import type { Shape } from './relations.ts';

/** A rectangle for an index to keep. Shapes whose bounds do not overlap are disjoint, and nothing more follows. */
export type Bounds = readonly [minX: number, minY: number, maxX: number, maxY: number];

/** On the sphere they are not degrees, but the shape's shadow on the plane of the equator, which has no seam. */
export function boundsOf(shape: Shape): Bounds {
  const { min, max } = shape instanceof Polygon ? shape.box : Box.around(shape);
  return [min.x, min.y, max.x, max.y];
}
