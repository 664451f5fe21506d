import { dot, lengthOf, minus, plus, TOLERANCE, times, type Vector } from './geometry.ts';

/** A box in space, with its sides along the axes. */
export class Box {
  private constructor(
    readonly min: Vector,
    readonly max: Vector,
  ) {}

  /** It reaches `margin` from the point, and a little further for the sake of rounding. */
  static around(point: Vector, margin = 0): Box {
    const reach = times({ x: 1, y: 1, z: 1 }, margin + 4 * TOLERANCE * lengthOf(point));
    return new Box(minus(point, reach), plus(point, reach));
  }

  joinedWith({ min, max }: Box): Box {
    return new Box(
      { x: Math.min(min.x, this.min.x), y: Math.min(min.y, this.min.y), z: Math.min(min.z, this.min.z) },
      { x: Math.max(max.x, this.max.x), y: Math.max(max.y, this.max.y), z: Math.max(max.z, this.max.z) },
    );
  }

  overlaps(other: Box): boolean {
    return isAtMost(this.min, other.max) && isAtMost(other.min, this.max);
  }

  /** Whether the plane through the origin with this normal passes through it. */
  isCutBy(normal: Vector): boolean {
    const steepness = { x: Math.abs(normal.x), y: Math.abs(normal.y), z: Math.abs(normal.z) };
    return Math.abs(dot(normal, plus(this.min, this.max))) <= dot(steepness, minus(this.max, this.min));
  }
}

const isAtMost = (a: Vector, b: Vector) => a.x <= b.x && a.y <= b.y && a.z <= b.z;
