import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boundsOf } from '../../../src/search/shapes/bounds.ts';
import { RELATIONS } from '../../../src/search/shapes/relations.ts';
import { parseShape } from '../../../src/search/shapes/wkt.ts';

function relationsOf(first, second, system) {
  const [a, b] = [first, second].map((text) => parseShape(text, system));
  const holding = Object.keys(RELATIONS).filter((name) => RELATIONS[name](a, b));
  const [p, q] = [a, b].map(boundsOf);
  if (p[0] > q[2] || q[0] > p[2] || p[1] > q[3] || q[1] > p[3]) expect(holding).toEqual(['DISJOINT']);
  return holding.join(' ');
}

const ring = ([x0, y0, x1, y1]) => `(${x0} ${y0}, ${x0} ${y1}, ${x1} ${y1}, ${x1} ${y0}, ${x0} ${y0})`;
const rectangles = (...corners) => `POLYGON(${corners.map(ring)})`;
const FRAME = rectangles([0, 0, 9, 9], [3, 3, 6, 6]);
const NOTCHED = 'POLYGON((0 0, 0 4, 2 2, 4 4, 4 0))';

test.each([
  ['POINT(1 1)', ' point ( 1.0 1e0 ) ', 'WITHIN CONTAINS INTERSECTS'],
  ['POINT(1 3)', FRAME, 'WITHIN INTERSECTS'],
  ['POINT(0 5)', FRAME, 'INTERSECTS'],
  ['POINT(4 4)', FRAME, 'DISJOINT'],
  ['POINT(1 2)', NOTCHED, 'WITHIN INTERSECTS'],
  [FRAME, FRAME, 'WITHIN CONTAINS INTERSECTS'],
  [rectangles([3, 3, 6, 6]), FRAME, 'INTERSECTS'],
  [rectangles([2, 2, 7, 7]), FRAME, 'INTERSECTS'],
  [rectangles([4, 4, 5, 5]), FRAME, 'DISJOINT'],
  [rectangles([1, 1, 8, 8], [3, 3, 6, 6]), FRAME, 'WITHIN INTERSECTS'],
  [rectangles([0, 0, 4, 4]), NOTCHED, 'CONTAINS INTERSECTS'],
])('%s and %s', (a, b, holding) => {
  expect(relationsOf(a, b, 'FLAT')).toBe(holding);
  expect(relationsOf(a, b, 'SPHERICAL')).toBe(holding);
});

test.each([
  ['POINT(0 62)', rectangles([-40, 50, 40, 60]), 'WITHIN INTERSECTS'],
  ['POINT(0 52)', rectangles([-40, 50, 40, 60]), 'DISJOINT'],
  ['POINT(180 0)', rectangles([170, -5, -170, 5]), 'WITHIN INTERSECTS'],
  ['POINT(0 0)', rectangles([170, -5, -170, 5]), 'DISJOINT'],
  ['POINT(0 90)', 'POLYGON((0 80, 120 80, -120 80))', 'WITHIN INTERSECTS'],
  ['POINT(34.90005 29.70005)', rectangles([34.9, 29.7, 34.9001, 29.7001]), 'WITHIN INTERSECTS'],
])('on the sphere, %s and %s', (a, b, holding) => expect(relationsOf(a, b, 'SPHERICAL')).toBe(holding));

test('frames on a slanted grid relate as their cells do', () => {
  const span = fc.uniqueArray(fc.nat(7), { minLength: 2, maxLength: 2 }).map((ends) => ends.sort());
  const frame = fc.tuple(span, span, fc.boolean()).map(([[x0, x1], [y0, y1], hasHole]) => {
    const isRoomy = hasHole && x1 - x0 > 2 && y1 - y0 > 2;
    return [[x0, y0, x1, y1], ...(isRoomy ? [[x0 + 1, y0 + 1, x1 - 1, y1 - 1]] : [])];
  });
  const cells = Array.from({ length: 64 }, (_, index) => [index >> 3, index & 7]);
  const cellsOf = (rings) =>
    cells.filter(([x, y]) => rings.filter(([x0, y0, x1, y1]) => x >= x0 && x < x1 && y >= y0 && y < y1).length === 1);
  const slanted = (rings) =>
    rectangles(...rings).replace(/(\d) (\d)/g, (_, x, y) => `${0.1 * x + 0.03 * y + 13} ${0.7 * y - 0.01 * x}`);
  const property = fc.property(frame, frame, (a, b) => {
    const [p, q] = [a, b].map(cellsOf);
    const touches = p.some(([x, y]) => q.some(([u, v]) => Math.abs(x - u) <= 1 && Math.abs(y - v) <= 1));
    const expected = [
      p.every((cell) => q.includes(cell)) && 'WITHIN',
      q.every((cell) => p.includes(cell)) && 'CONTAINS',
      touches ? 'INTERSECTS' : 'DISJOINT',
    ];
    expect(relationsOf(slanted(a), slanted(b), 'FLAT')).toBe(expected.filter(Boolean).join(' '));
  });
  fc.assert(property, { seed: 21, numRuns: 500 });
});

test.each([
  ['LINESTRING(0 0, 1 1)', 'expected POINT'],
  ['POINT(1)', 'two numbers'],
  ['POINT(1 91)', 'out of range'],
  ['POLYGON(0 0, 1 1, 1 0)', 'parentheses'],
  ['POLYGON((0 0, 1 1, 0 0))', 'three different points'],
  ['POLYGON((0 0, 0 1, 0 2, 0 0))', 'crosses itself'],
  ['POLYGON((0 0, 2 2, 2 0, 0 2, 0 0))', 'crosses itself'],
  [rectangles([0, 0, 1, 1], [2, 2, 3, 3]), 'a hole lies outside'],
])('%s is refused', (text, reason) => {
  expect(() => parseShape(text, 'SPHERICAL')).toThrow(
    expect.objectContaining({ message: expect.stringContaining(reason) }),
  );
});
