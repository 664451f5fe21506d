import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Arena } from '../../src/core/memory/arena.ts';
import { ArenaAccount } from '../../src/core/structures/arena-account.ts';
import { distanceOf, measure } from '../../src/core/structures/hnsw/distances.ts';
import { Nodes } from '../../src/core/structures/hnsw/nodes.ts';
import { Random } from '../../src/numbers/random.ts';
import { project } from '../../src/types/vector-set/projection.ts';
import { MAX_DIMENSIONS, Quantisation, VectorFormat } from '../../src/types/vector-set/quantisation.ts';
import { describeBothKernels } from '../support/kernels.ts';

const random = new Random(1);
const arena = new Arena();
const draw = (length) => Float32Array.from({ length }, () => random.fraction() - 0.5);
const LENGTHS = [...Array.from({ length: 140 }, (_, index) => index + 1), 4099, MAX_DIMENSIONS];

function measureAll(format, query, vectors) {
  const nodes = new Nodes(new ArenaAccount(arena), format.vectorBytes);
  for (const vector of vectors) nodes.create(nodes.takeId(), vector, [1]);
  const keys = new Int32Array(vectors.length);
  measure(nodes, format, query, Int32Array.from(vectors.keys()), vectors.length, keys);
  return keys;
}

function plainDistance(format, ...vectors) {
  const isBinary = format.quantisation === Quantisation.Binary;
  const [a, b] = vectors.map((vector) => format.decode(vector));
  const scale = isBinary ? format.dimensions : format.lengthOf(vectors[0]) * format.lengthOf(vectors[1]);
  return Math.max(1 - a.reduce((sum, value, at) => sum + value * b[at], 0) / scale, 0);
}

describeBothKernels(() => {
  test.each(['Float32', 'Int8', 'Binary'])('%s distances are those of a plain loop, at every length', (name) => {
    const isWrong = (dimensions) => {
      const format = new VectorFormat(Quantisation[name], dimensions);
      const [query, ...vectors] = Array.from({ length: dimensions === 9 ? 150 : 3 }, () =>
        format.encode(draw(dimensions)),
      );
      const keys = measureAll(format, query, vectors);
      return !vectors.every(
        (vector, at) => Math.abs(distanceOf(keys[at]) - plainDistance(format, query, vector)) < 1e-5,
      );
    };
    expect(LENGTHS.filter(isWrong)).toEqual([]);
  });

  test('keys sort as distances do, with NaN last', () => {
    const format = new VectorFormat(Quantisation.Float32, 1);
    const raw = (value) =>
      format.assemble(Slice.allocate(format.vectorBytes), Slice.over(Buffer.from(Float32Array.of(value).buffer)), 1, 0);
    const keys = measureAll(format, raw(1), [3, 1.5, 1, 0, -1, Number.NEGATIVE_INFINITY, Number.NaN].map(raw));
    expect([...keys].map(distanceOf)).toEqual([-2, -0.5, 0, 1, 2, Number.POSITIVE_INFINITY, Number.NaN]);
    expect(keys.toSorted()).toEqual(keys);
  });

  test.each([
    [1, 1],
    [7, 3],
    [300, 100],
    [MAX_DIMENSIONS, 2],
  ])('a projection from %i to %i dimensions adds in order', (inputDimensions, dimensions) => {
    const [input, matrix] = [draw(inputDimensions), draw(inputDimensions * dimensions)];
    const sumOf = (row) =>
      input.reduce((sum, value, at) => Math.fround(sum + Math.fround(value * matrix[row * inputDimensions + at])), 0);
    expect(project(Slice.over(Buffer.from(matrix.buffer)), input)).toEqual(
      Float32Array.from({ length: dimensions }, (_, row) => sumOf(row)),
    );
  });
});
