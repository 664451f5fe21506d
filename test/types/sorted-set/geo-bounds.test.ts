import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { pointOfScore, scoreOfPoint } from '../../../src/types/sorted-set/geo/geohash.ts';
import { coveringIntervals, search } from '../../../src/types/sorted-set/geo/search.ts';
import { box, circle, degreesAcross } from '../../../src/types/sorted-set/geo/sphere.ts';
import { SortedSetValue } from '../../../src/types/sorted-set/sorted-set-value.ts';
import { createStore, SEEDED } from '../../support/store.ts';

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

test.each([
  [13.4, 52.5],
  [179.99, -40],
  [-180, 0],
  [0, 84.9],
])('a search of a crowd around %d, %d finds all that its cells have in the shape, in their order', (east, north) => {
  const store = createStore();
  const { random } = store;
  const record = new KeyRecord(store).create(Slice.of('places'), SortedSetValue.type);
  SortedSetValue.initialize(record);
  const set = new SortedSetValue(record);
  const near = () => ({
    longitude: ((east + 540 + (random.fraction() - 0.5) / 5) % 360) - 180,
    latitude: north + (random.fraction() - 0.5) / 10,
  });
  for (let index = 0; index < 8000; index++)
    set.set(Slice.of(`${index}`), scoreOfPoint(index % 20 ? near() : { longitude: east, latitude: north }));
  for (let round = 0; round < 30; round++) {
    const center = near();
    const shape = round % 2 ? circle(random.below(5000), 1) : box(random.below(9000), random.below(9000), 1);
    const expected = [];
    const keep = (member, score) =>
      shape.metersTo(center, pointOfScore(score)) !== undefined && expected.push(`${member}`);
    for (const interval of coveringIntervals(center, shape)) set.forEach(keep, set.spanOf(interval));
    expect(search(set, center, shape, Number.POSITIVE_INFINITY).map(({ member }) => `${member}`)).toEqual(expected);
  }
});
