/** The area of Valkey's BYPOLYGON. Its edges are straight lines on a map of longitudes and latitudes. */

import type { Point } from './geohash.ts';
import type { Shape } from './sphere.ts';
import { EARTH_RADIUS_METERS, metersBetween, RADIANS_PER_DEGREE } from './sphere.ts';

/** The map of scores ends just beyond this. */
const MAX_LATITUDE = 85.05;

/** The direction of the mean of the corners, seen from the middle of the Earth. Distances are measured from there. */
function centerOf(corners: readonly Point[]): Point {
  let [x, y, z] = [0, 0, 0];
  for (const { longitude, latitude } of corners) {
    const radius = Math.cos(latitude * RADIANS_PER_DEGREE);
    x += radius * Math.cos(longitude * RADIANS_PER_DEGREE);
    y += radius * Math.sin(longitude * RADIANS_PER_DEGREE);
    z += Math.sin(latitude * RADIANS_PER_DEGREE);
  }
  return {
    longitude: Math.atan2(y, x) / RADIANS_PER_DEGREE,
    latitude: Math.atan2(z, Math.hypot(x, y)) / RADIANS_PER_DEGREE,
  };
}

/** A point is inside if a line from it to the east crosses an odd number of edges. */
function isInside(corners: readonly Point[], { longitude, latitude }: Point): boolean {
  let crossings = 0;
  let from = corners[corners.length - 1];
  for (const to of corners) {
    const share = (latitude - from.latitude) / (to.latitude - from.latitude);
    const spansPoint = from.latitude > latitude !== to.latitude > latitude;
    if (spansPoint && longitude < from.longitude + share * (to.longitude - from.longitude)) crossings++;
    from = to;
  }
  return crossings % 2 === 1;
}

export function polygon(corners: readonly Point[]): { center: Point; shape: Shape } {
  const mean = centerOf(corners);
  const center = { ...mean, latitude: Math.min(Math.max(mean.latitude, -MAX_LATITUDE), MAX_LATITUDE) };
  // A degree of longitude is taken at its widest, so the box around the corners is never too small.
  const reachAlong = (axis: keyof Point): number =>
    corners.reduce((most, corner) => Math.max(most, Math.abs(corner[axis] - center[axis])), 0) *
    RADIANS_PER_DEGREE *
    EARTH_RADIUS_METERS;
  const [halfWidthMeters, halfHeightMeters] = [reachAlong('longitude'), reachAlong('latitude')];
  const shape: Shape = {
    unitMeters: 1,
    halfWidthMeters,
    halfHeightMeters,
    reachMeters: Math.hypot(halfWidthMeters, halfHeightMeters),
    isSpherical: false,
    metersTo: (from, point) => (isInside(corners, point) ? metersBetween(from, point) : undefined),
  };
  return { center, shape };
}
