import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Arena } from '../../../src/core/memory/arena.ts';
import { CountedTree } from '../../../src/core/structures/counted-tree.ts';
import { createEntry, keyOf } from '../../../src/core/structures/entry.ts';
import { Random } from '../../../src/numbers/random.ts';
import { moveEverything } from '../../support/store.ts';

function createTree() {
  const arena = new Arena();
  const tree = new CountedTree(arena);
  const insert = (score, key) => tree.insert(score, Slice.of(key), createEntry(arena, Slice.of(key), 0));
  const read = (from, to, isReverse = false) => {
    const lines = [];
    tree.forEach(from, to, isReverse, (score, entry) => {
      lines.push(`${score} ${keyOf(arena, entry)}`);
    });
    return lines.join();
  };
  return { arena, tree, insert, read };
}

const show = (items) => items.map(([score, key]) => `${score} ${key}`).join();

test.each([
  ['rising', (index) => index],
  ['falling', (index) => -index],
  ['equal', () => 0],
  ['random', (_, random) => random.below(500)],
])('a tree of three levels with %s scores agrees with a sorted array, down to nothing', (_, scoreOf) => {
  const { arena, tree, insert, read } = createTree();
  const random = new Random(7);
  const model = Array.from({ length: 4000 }, (_, index) => [scoreOf(index, random), `k${index}`]);
  for (const [score, key] of model) insert(score, key);
  model.sort((a, b) => a[0] - b[0] || (a[1] < b[1] ? -1 : 1));
  const move = moveEverything(arena);

  for (let cursor = 0; model.length > 0; cursor = tree.compact(cursor, move, move)) {
    const from = random.below(model.length);
    const to = Math.min(from + 1 + random.below(90), model.length);
    const [score, key] = model[from];
    const ranks = [];
    tree.forEach(from, from + 1, false, (_, entry) => ranks.push(tree.rankOf(score, Slice.of(key), entry)));
    expect(ranks).toEqual([from]);
    expect(tree.countBelow(score, true)).toBe(model.findLastIndex(([other]) => other === score) + 1);
    expect(tree.countWhile((node, index) => node.scoreAt(index) < score)).toBe(
      model.findIndex(([other]) => other === score),
    );
    const [max, isMinOpen, isMaxOpen] = [model[to - 1][0], random.below(2) === 0, random.below(2) === 0];
    const before = model.filter(([other]) => other < score || (isMinOpen && other === score)).length;
    const upTo = model.filter(([other]) => other < max || (!isMaxOpen && other === max)).length;
    expect(tree.spanOf({ min: score, isMinOpen, max, isMaxOpen })).toEqual({
      from: before,
      to: Math.max(before, upTo),
    });
    const run = tree.runBetween(score, max);
    const between = model.map(([other]) => other).filter((other) => other >= score && other < max);
    if (run !== undefined) expect([...run.scores.subarray(0, run.count)]).toEqual(between);
    // No leaf can begin inside a range that has no entries.
    expect(tree.runBetween(score, score)?.count).toBe(0);
    expect(read(from, to)).toBe(show(model.slice(from, to)));
    expect(read(from, to, true)).toBe(show(model.slice(from, to).reverse()));
    tree.removeRange(from, to, (entry) => arena.free(entry));
    model.splice(from, to - from);
    expect(tree.size).toBe(model.length);
  }
  expect(tree.sizeBytes).toBe(arena.usedBytes);
  expect(tree.release(1)).toBe(true);
  expect(arena.usedBytes).toBe(0);
});

test('scores that only rise leave the nodes two thirds full', () => {
  const { tree, insert } = createTree();
  for (let index = 0; index < 5000; index++) insert(index, 'k');
  expect(tree.sizeBytes / tree.size).toBeLessThan(22);
});

test.each([0, 27, 40])(
  'ties stay in order while entries come, move and go, with %i bytes in common',
  (commonLength) => {
    const { arena, tree, read } = createTree();
    const random = new Random(commonLength + 1);
    const model = new Map();
    for (let step = 0; step < 40_000; step++) {
      const name = `${'\xe9'.repeat(commonLength)}${random.below(6000) * 37}`;
      const [key, old, score] = [
        Slice.of(name),
        model.get(name),
        random.below(8) ? random.below(3) : random.fraction(),
      ];
      if (old === undefined) {
        model.set(name, { score, entry: createEntry(arena, key, 0) });
        tree.insert(score, key, model.get(name).entry);
      } else if (random.below(2)) {
        const near = random.below(2) ? score : old.score + random.fraction() / 100;
        tree.rescore(old.score, near, key, old.entry);
        old.score = near;
      } else {
        tree.remove(old.score, key, old.entry);
        arena.free(old.entry);
        model.delete(name);
      }
    }
    const sorted = [...model].map(([name, { score }]) => [score, name]);
    sorted.sort((a, b) => a[0] - b[0] || (a[1] < b[1] ? -1 : 1));
    expect(read(0, tree.size)).toBe(show(sorted));
    const ranks = sorted.map(([score, name]) => tree.rankOf(score, Slice.of(name), model.get(name).entry));
    expect(ranks).toEqual([...sorted.keys()]);
  },
);
