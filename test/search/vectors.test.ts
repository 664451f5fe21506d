import { expect, test } from 'vitest';
import { instantiateKernels } from '../../src/kernels/kernels.ts';
import { embeddings } from '../support/vectors.ts';
import { blobOf, createSearchRig } from './core-rig.ts';

const dot = (a, b) => a.reduce((sum, x, at) => sum + x * b[at], 0);
const DISTANCES = {
  L2: (a, b) => dot(a, a) - 2 * dot(a, b) + dot(b, b),
  IP: (a, b) => 1 - dot(a, b),
  COSINE: (a, b) => 1 - dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)),
};
/** The bits of 1 in each type that has no array of its own. */
const QUERIES = {
  FLOAT32: (length) => blobOf(Array(length).fill(1)),
  FLOAT64: (length) => blobOf(Array(length).fill(1), Float64Array),
  FLOAT16: (length) => blobOf(Array(length).fill(0x3c00), Uint16Array),
  BFLOAT16: (length) => blobOf(Array(length).fill(0x3f80), Uint16Array),
  INT8: (length) => '\x01'.repeat(length),
  UINT8: (length) => '\x01'.repeat(length),
};

test.each(['plain', 'vectorised'])('the %s kernels measure each type by each metric', (form) => {
  instantiateKernels(form);
  const rig = createSearchRig();
  for (const [type, queryOf] of Object.entries(QUERIES)) {
    const offset = type === 'UINT8' ? 0 : type === 'INT8' ? -100 : -20.5;
    const vector = Array.from({ length: 19 }, (_, at) => offset + (type.includes('FLOAT') ? 3 : 12) * at);
    for (const [metric, distanceOf] of Object.entries(DISTANCES)) {
      rig.do('FLUSHALL');
      rig.do(`FT.CREATE i ON JSON SCHEMA $.v AS v VECTOR FLAT 6 TYPE ${type} DIM 19 DISTANCE_METRIC ${metric}`);
      rig.do('JSON.SET k $', JSON.stringify({ v: vector }));
      const [, , [, distance]] = rig.do('FT.SEARCH i', '*=>[KNN 1 @v $q]', 'PARAMS', 2, 'q', queryOf(19), 'DIALECT', 2);
      expect(Number(distance), `${type} ${metric}`).toBeCloseTo(distanceOf(vector, Array(19).fill(1)), 5);
    }
  }
});

test('a document with several vectors comes once, by its nearest', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i ON JSON SCHEMA $.v[*] AS v VECTOR HNSW 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2');
  for (const [key, v] of Object.entries({ a: [[1], [2], [3]], b: [[90], [4]], c: [[50]] }))
    rig.do(`JSON.SET ${key} $`, JSON.stringify({ v }));
  const nearest = () => rig.find('*=>[KNN 2 @v $q]', 'PARAMS', 2, 'q', blobOf([0]));
  expect(nearest()).toEqual(['a', 'b']);
  rig.build();
  rig.do('JSON.SET a $.v [[70],[60]]');
  expect(nearest()).toEqual(['b', 'c']);
});

test('the graph finds the nearest with and without a filter, also while it is being linked', () => {
  const rig = createSearchRig();
  const draw = embeddings(16);
  const vectors = Array.from({ length: 3000 }, draw);
  rig.do('FT.CREATE i SCHEMA n NUMERIC v VECTOR HNSW 8 TYPE FLOAT32 DIM 16 DISTANCE_METRIC L2 EF_CONSTRUCTION 40');
  for (const [at, vector] of vectors.entries()) rig.do(`HSET ${at} n ${at} v`, blobOf(vector));
  expect(rig.info().indexing).toBe(1);
  // The last filter is taken for a wide one, and has few documents.
  const filters = { '*': 3000, '@n<2400': 2400, '@n<30': 30, '-@n>=5': 5 };
  for (const steps of [1500, 1500]) {
    rig.build(steps);
    for (const [filter, count] of Object.entries(filters)) {
      let hitCount = 0;
      for (let left = 10; left > 0; left--) {
        const query = draw();
        const distances = vectors.slice(0, count).map((vector) => DISTANCES.L2(vector, query));
        const limit = distances.toSorted((a, b) => a - b)[4];
        const keys = rig.find(`(${filter})=>[KNN 5 @v $q EF_RUNTIME 30]`, 'PARAMS', 2, 'q', blobOf(query));
        hitCount += keys.filter((key) => distances[key] <= limit).length;
      }
      expect(hitCount, filter).toBeGreaterThanOrEqual(48);
    }
  }
  expect(rig.info().indexing).toBe(0);
  const radius = vectors.map((vector) => DISTANCES.L2(vector, vectors[0])).sort((a, b) => a - b)[300] * 0.99999;
  const within = rig.find(`@v:[VECTOR_RANGE ${radius} $q]`, 'PARAMS', 2, 'q', blobOf(vectors[0]));
  expect(new Set(within).size).toBeGreaterThan(295);
  expect(within.length).toBeLessThanOrEqual(300);
});
