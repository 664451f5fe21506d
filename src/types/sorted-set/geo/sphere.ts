/** Distances and shapes on the Earth, taken as a sphere of the size that Redis uses. */
import type { Trigonometry } from '../../../numbers/trigonometry.ts';
import type { Point } from './geohash.ts';

export const EARTH_RADIUS_METERS = 6372797.560856;
export const RADIANS_PER_DEGREE = Math.PI / 180;

/** A point that is too far by this much along the meridian alone needs no trigonometry. */
const ROUNDING_ALLOWANCE = 1.000_001;
const ROUNDING_DEGREES = 1e-9;
/** A little short of the pole. */
const MAX_BOUNDED_RADIANS = 1.5;
const HALF_TURN_DEGREES = 180;

function radiansBetween(fromDegrees: number, toDegrees: number): number {
  return toDegrees * RADIANS_PER_DEGREE - fromDegrees * RADIANS_PER_DEGREE;
}

function metersAlongMeridian(from: Point, to: Point): number {
  return EARTH_RADIUS_METERS * Math.abs(radiansBetween(from.latitude, to.latitude));
}

/** For two points of one latitude. The way along a great circle is no longer. */
function metersAlongParallel(from: Point, to: Point): number {
  const radius = EARTH_RADIUS_METERS * Math.cos(from.latitude * RADIANS_PER_DEGREE);
  return Math.abs(radius * radiansBetween(from.longitude, to.longitude));
}

/** By the haversine formula. */
export function metersBetween(from: Point, to: Point, math: Trigonometry = Math): number {
  const across = math.sin(radiansBetween(from.longitude, to.longitude) / 2);
  if (across === 0) return metersAlongMeridian(from, to);
  const along = math.sin(radiansBetween(from.latitude, to.latitude) / 2);
  const narrowing = math.cos(from.latitude * RADIANS_PER_DEGREE) * math.cos(to.latitude * RADIANS_PER_DEGREE);
  return 2 * EARTH_RADIUS_METERS * math.asin(Math.sqrt(along * along + narrowing * across * across));
}

/** An area around a center that is given separately. */
export interface Shape {
  /** The unit in which it was given, and in which distances are reported. */
  readonly unitMeters: number;
  readonly halfWidthMeters: number;
  readonly halfHeightMeters: number;
  /** From the center to the farthest point. */
  readonly reachMeters: number;
  /** The distance from the center to a point, or undefined if the point is outside. */
  metersTo(center: Point, point: Point): number | undefined;
  /** Whether its width is a distance on the sphere, so that `degreesAcross` holds for it. */
  readonly isSpherical: boolean;
}

/** No point in a shape differs from the center by more longitude than this. The bound is widest at its poleward edge. */
export function degreesAcross(center: Point, { isSpherical, halfWidthMeters, halfHeightMeters }: Shape): number {
  const poleward = Math.abs(center.latitude) * RADIANS_PER_DEGREE + halfHeightMeters / EARTH_RADIUS_METERS;
  const halfAngle = halfWidthMeters / EARTH_RADIUS_METERS / 2;
  const sine = (halfAngle * ROUNDING_ALLOWANCE) / Math.cos(poleward * ROUNDING_ALLOWANCE);
  const isBounded = isSpherical && poleward < MAX_BOUNDED_RADIANS && sine < 1;
  return isBounded ? (2 * Math.asin(sine)) / RADIANS_PER_DEGREE + ROUNDING_DEGREES : HALF_TURN_DEGREES;
}

/** The same for the latitude. */
export function degreesAlong({ isSpherical, halfHeightMeters }: Shape): number {
  const radians = (halfHeightMeters / EARTH_RADIUS_METERS) * ROUNDING_ALLOWANCE;
  return isSpherical ? radians / RADIANS_PER_DEGREE + ROUNDING_DEGREES : HALF_TURN_DEGREES;
}

export function circle(radius: number, unitMeters: number): Shape {
  const reachMeters = radius * unitMeters;
  return {
    unitMeters,
    halfWidthMeters: reachMeters,
    halfHeightMeters: reachMeters,
    reachMeters,
    isSpherical: true,
    metersTo(center, point) {
      if (metersAlongMeridian(center, point) > reachMeters * ROUNDING_ALLOWANCE) return undefined;
      const meters = metersBetween(center, point);
      return meters > reachMeters ? undefined : meters;
    },
  };
}

/** The width is measured at the latitude of each point. */
export function box(width: number, height: number, unitMeters: number): Shape {
  const halfWidthMeters = (width * unitMeters) / 2;
  const halfHeightMeters = (height * unitMeters) / 2;
  return {
    unitMeters,
    halfWidthMeters,
    halfHeightMeters,
    reachMeters: (Math.sqrt(width * width + height * height) / 2) * unitMeters,
    isSpherical: true,
    metersTo(center, point) {
      if (metersAlongMeridian(center, point) > halfHeightMeters) return undefined;
      const abreast = { longitude: center.longitude, latitude: point.latitude };
      const isWellWithin = metersAlongParallel(point, abreast) * ROUNDING_ALLOWANCE < halfWidthMeters;
      return isWellWithin || !(metersBetween(point, abreast) > halfWidthMeters)
        ? metersBetween(center, point)
        : undefined;
    },
  };
}
