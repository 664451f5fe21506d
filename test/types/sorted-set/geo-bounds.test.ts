import fc from 'fast-check';
import { expect, test } from 'vitest';
import { box, circle, degreesAcross } from '../../../src/types/sorted-set/geo/sphere.ts';
import { SEEDED } from '../../support/store.ts';

const between = (min, max) => fc.nat(1e9).map((step) => min + ((max - min) * step) / 1e9);
const meters = between(-2, 7.4).map((power) => 10 ** power);
const shapes = fc.oneof(
  meters.map((radius) => circle(radius, 1)),
  fc.tuple(meters, meters).map(([width, height]) => box(width, height, 1)),
);

test('no place in a circle or a box lies beyond its bound on longitude', () => {
  const property = fc.property(shapes, between(-85, 85), between(-1, 1), (shape, latitude, share) => {
    const center = { longitude: 0, latitude };
    const degrees = degreesAcross(center, shape);
    const beyond = { longitude: degrees, latitude: latitude + (share * shape.halfHeightMeters) / 111_226 };
    fc.pre(degrees < 180);
    expect(shape.metersTo(center, beyond)).toBeUndefined();
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});
