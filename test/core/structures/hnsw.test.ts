import { expect, test } from 'vitest';
import { Arena } from '../../../src/core/memory/arena.ts';
import { ArenaAccount } from '../../../src/core/structures/arena-account.ts';
import { measure } from '../../../src/core/structures/hnsw/distances.ts';
import { Graph } from '../../../src/core/structures/hnsw/graph.ts';
import { Random } from '../../../src/numbers/random.ts';
import { Quantisation, VectorFormat } from '../../../src/types/vector-set/quantisation.ts';
import { embeddings } from '../../support/vectors.ts';

const format = new VectorFormat(Quantisation.Int8, 16);

/** Each node's first word for its owner is its serial number. */
class Rig {
  arena = new Arena();
  random = new Random(1);
  idsBySerial = new Map();
  addedCount = 0;

  constructor(count, linkCount, draw = embeddings(16)) {
    this.draw = () => format.encode(draw());
    this.graph = new Graph(new ArenaAccount(this.arena), this.random, this, format, linkCount);
    this.nodes = this.graph.nodes;
    this.add(count);
  }

  serialOf = (id) => this.nodes.ownerWord(id, 0);

  renumbered(id) {
    this.idsBySerial.set(this.serialOf(id), id);
  }

  add(count, vector = undefined) {
    for (let left = count; left > 0; left--) {
      const id = this.graph.create(vector ?? this.draw());
      this.nodes.setOwnerWord(id, 0, this.addedCount++);
      this.renumbered(id);
      this.graph.connect(id, 40);
    }
  }

  remove(count) {
    for (let left = count; left > 0; ) {
      const serial = this.random.below(this.addedCount);
      const id = this.idsBySerial.get(serial);
      if (!this.idsBySerial.delete(serial)) continue;
      this.graph.remove(id);
      left--;
    }
  }

  linksOf(id) {
    return Array.from({ length: this.nodes.levelOf(id) + 1 }, (_, layer) => [...this.nodes.linksOf(id, layer).ids()]);
  }

  nearest(query, count, isExact) {
    const search = this.graph.search(query, count, isExact);
    const { ids, count: foundCount } = search.finish();
    const found = [...ids.subarray(0, foundCount)];
    search.end();
    return found;
  }

  get recall() {
    const queries = Array.from({ length: 50 }, this.draw);
    const hits = queries.flatMap((query) => {
      const found = this.nearest(query, 30, false).slice(0, 10);
      return this.nearest(query, 10, true).filter((id) => found.includes(id));
    });
    return hits.length / 500;
  }

  expectSound() {
    const { nodes, graph } = this;
    const faults = [];
    graph.forEach((id) => {
      if (this.idsBySerial.get(this.serialOf(id)) !== id) faults.push(`${id} is not where its owner thinks`);
      for (const [layer, ids] of this.linksOf(id).entries()) {
        const links = nodes.linksOf(id, layer);
        const keys = new Int32Array(ids.length);
        measure(nodes, format, nodes.vectorOf(id), Int32Array.from(ids), ids.length, keys);
        if (new Set([id, ...ids]).size <= ids.length || ids.length > links.capacity)
          faults.push(`${id} has a bad list`);
        if (ids.some((other) => nodes.linksOf(other, layer).indexOf(id) < 0)) faults.push(`${id} has a one-sided link`);
        if (keys.some((key, index) => key !== links.distanceAt(index))) faults.push(`${id} has a wrong distance`);
      }
    });
    const reached = new Set([graph.entry]);
    for (const id of reached) for (const other of this.linksOf(id)[0]) reached.add(other);
    expect([faults, reached.size, graph.size]).toEqual([[], this.idsBySerial.size, this.idsBySerial.size]);
  }
}

test.each([4, 16])('with M = %i it stays sound and finds the nearest, as nodes come and go', (linkCount) => {
  const rig = new Rig(1500, linkCount);
  for (const [removedCount, addedCount] of [
    [0, 0],
    [1000, 0],
    [300, 600],
  ]) {
    rig.remove(removedCount);
    rig.add(addedCount);
    rig.expectSound();
    expect(rig.recall).toBeGreaterThan(0.95);
    expect(rig.nodes.idLimit).toBe(rig.graph.size);
  }
  rig.remove(rig.graph.size - 1);
  rig.expectSound();
  expect(rig.arena.usedBytes).toBeLessThan(1000);
  rig.graph.release(10, () => {});
  expect(rig.arena.usedBytes).toBe(0);
});

test('clusters that lie far apart stay joined', () => {
  const random = new Random(2);
  const draw = () => {
    const axis = random.below(16);
    return Float32Array.from({ length: 16 }, (_, at) => (at === axis ? 10 : 0) + random.fraction());
  };
  const rig = new Rig(1200, 4, draw);
  rig.expectSound();
  rig.remove(900);
  rig.expectSound();
});

test('many equal vectors all stay within reach', () => {
  const rig = new Rig(100, 4);
  rig.add(400, rig.draw());
  rig.add(100);
  rig.expectSound();
  rig.remove(400);
  rig.expectSound();
});

test.each([true, false])(
  'a search that pauses (exact: %s) sees what came meanwhile, and survives what went',
  (isExact) => {
    const rig = new Rig(800, 8);
    const query = rig.draw();
    const search = rig.graph.search(query, 60, isExact);
    rig.graph.pin();
    let pauseCount = 0;
    for (; !search.advance(5000); pauseCount++) {
      rig.remove(2);
      rig.add(1, pauseCount === 3 ? query : undefined);
    }
    const found = [...search.finish().ids.subarray(0, 60)].filter((id) => rig.nodes.has(id));
    search.end();
    rig.graph.unpin();
    expect(pauseCount).toBeGreaterThan(5);
    expect(found.slice(0, 5)).toEqual(rig.nearest(query, 5, true));
    rig.add(50);
    rig.expectSound();
    expect(rig.graph.isParkable).toBe(true);
  },
);

test('a capture gives each node once, with the links of its start, while the graph changes and is freed', () => {
  const rig = new Rig(600, 4);
  const describe = (id) => JSON.stringify([id, rig.serialOf(id), rig.linksOf(id)]);
  const [expected, captured] = [[], []];
  for (let id = 0; id < rig.graph.size; id++) expected.push(describe(id));
  const capture = rig.graph.capture((id) => captured.push(describe(id)));
  for (let step = 0; step < 5; step++) {
    capture.step();
    rig.remove(3);
    rig.add(3);
  }
  expect(captured.length).toBeLessThan(500);
  while (!rig.graph.release(50, () => {}));
  while (!capture.step());
  expect(captured.sort()).toEqual(expected.sort());
});
