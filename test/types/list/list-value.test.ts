import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { Listpack, NOWHERE } from '../../../src/core/structures/listpack.ts';
import { End, ListValue } from '../../../src/types/list/list-value.ts';
import { Dice } from '../../interop/fuzz/dice.ts';
import { createStore, moveEverything } from '../../support/store.ts';

const storeWith = (nodeSize) => createStore({ 'list-max-listpack-size': nodeSize });
const isDeque = (list) => list.record.isLarge;
const listpacksOf = (list) => {
  const listpacks = [];
  list.visitNodes((listpack) => listpacks.push(listpack), false);
  return listpacks;
};

function createList(store, texts = []) {
  const record = new KeyRecord(store).create(Slice.of('list'), ListValue.type);
  ListValue.initialize(record);
  const list = new ListValue(record);
  for (const text of texts) list.append(Slice.of(text));
  return list;
}

function destroy({ record }) {
  const large = record.destroy();
  while (large && !large.release(2));
}

function textsOf(list) {
  const texts = [];
  new ListValue(list.record).forEach((element) => {
    texts.push(String(element));
  });
  return texts;
}

function unpack(arena, bytes) {
  const listpack = new Listpack(arena).createFrom(bytes);
  const texts = [];
  for (let at = listpack.first(); at !== NOWHERE; at = listpack.next(at)) texts.push(String(listpack.read(at)));
  arena.free(listpack.block);
  return texts;
}

const word = (d) => (d.chance(0.15) ? 'x'.repeat(d.pick(700, 2000, 4090, 9000)) : d.pick('a', '7', d.word()));
const anyEnd = (d) => d.pick(End.Head, End.Tail);
const numbered = (count, width = 1) => Array.from({ length: count }, (_, index) => `e${index}`.padEnd(width, '.'));

function push(list, model, d) {
  const [end, texts] = [anyEnd(d), d.times(1, 6, () => word(d))];
  list.push(end, texts.map(Slice.of));
  if (end === End.Head) model.unshift(...texts.reverse());
  else model.push(...texts);
}

/** For a list that is not empty. */
const EDITS = [
  push,
  push,
  (list, model, d) => {
    const [end, count] = [anyEnd(d), d.int(1, Math.min(model.length, 5))];
    list.drop(end, count);
    model.splice(end === End.Head ? 0 : -count, count);
  },
  (list, model, d) => {
    const start = d.int(0, Math.min(model.length, 2));
    const count = d.int(Math.max(model.length - start - 3, 0), model.length - start);
    list.trim(start, count);
    model.splice(0, model.length, ...model.slice(start, start + count));
  },
  (list, model, d) => {
    const [pivot, side, text] = [d.pick(...model), anyEnd(d), word(d)];
    list.insert(Slice.of(pivot), side, Slice.of(text));
    model.splice(model.indexOf(pivot) + (side === End.Tail ? 1 : 0), 0, text);
  },
  (list, model, d) => {
    const index = d.int(0, model.length - 1);
    model[index] = word(d);
    list.replace(index, Slice.of(model[index]));
  },
  (list, model, d) => {
    const [text, limit, from] = [d.pick(...model), d.pick(1, 2, Number.POSITIVE_INFINITY), anyEnd(d)];
    let count = 0;
    for (; count < limit && model.includes(text); count++) {
      model.splice(from === End.Head ? model.indexOf(text) : model.lastIndexOf(text), 1);
    }
    expect(list.remove(Slice.of(text), limit, from)).toBe(count);
  },
  (list, model, d) => {
    const [from, to] = [anyEnd(d), anyEnd(d)];
    const text = from === End.Head ? model.shift() : model.pop();
    model.splice(to === End.Head ? 0 : model.length, 0, text);
    const moved = [];
    list.move(from, list, to, (element) => moved.push(String(element)));
    expect(moved).toEqual([text]);
  },
  (list, model, d) => {
    const index = d.int(0, model.length - 1);
    const cursor = list.cursor(index, End.Tail);
    const expected = model.slice(0, index + 1).reverse();
    expect(expected.map(() => String(cursor.next())).join()).toBe(expected.join());
  },
  (list) => {
    if (isDeque(list)) list.record.handle.compact(0, moveEverything(list.record.store.arena));
  },
];

function edit(list, model, dice) {
  (model.length === 0 ? push : dice.pick(...EDITS))(new ListValue(list.record), model, dice);
}

describe.each([-2, -1, 1, 3, 8])('with list-max-listpack-size %i', (nodeSize) => {
  const store = storeWith(nodeSize);
  const { arena } = store;

  test('a list agrees with an array, and gives back all its memory', () => {
    for (let seed = 1; seed <= 15; seed++) {
      const dice = new Dice(seed);
      const list = createList(store);
      const model = [];
      for (let step = 1; step <= 150; step++) {
        edit(list, model, dice);
        if (step % 10 === 0) expect(textsOf(list).join(), `seed ${seed}`).toBe(model.join());
      }
      if (isDeque(list))
        expect(list.record.handle.blockBytes).toBe(
          arena.usedBytes - arena.capacityOf(list.record.ref) - list.record.store.handles.heapBytes,
        );
      destroy(list);
      expect(arena.usedBytes).toBe(0);
    }
  });

  test('a capture sees the list as it was, through edits, conversion and deletion', () => {
    for (let seed = 1; seed <= 15; seed++) {
      const dice = new Dice(seed);
      const original = ['x'.repeat(9000), ...dice.times(1, 30, () => word(dice))];
      const list = createList(store, original);
      const model = [...original];
      const { nodeCount } = list.record.handle;
      const nodes = [];
      const capture = list.record.handle.capture((bytes, index) => nodes.push([index, unpack(arena, bytes)]));
      let isDone = false;
      for (let step = dice.int(0, 40); step > 0; step--) {
        edit(list, model, dice);
        if (dice.chance(0.2)) isDone ||= capture.step();
      }
      if (dice.chance(0.5) && model.length > 0) new ListValue(list.record).trim(0, 1);
      destroy(list);
      while (!isDone) isDone = capture.step();
      nodes.sort(([a], [b]) => a - b);
      expect(nodes.map(([index]) => index)).toEqual([...Array(nodeCount).keys()]);
      expect(nodes.flatMap(([, texts]) => texts)).toEqual(original);
    }
  });

  test('a list built from the listpacks of another is the same', () => {
    for (const count of [1, 3, 2000]) {
      const list = createList(store, numbered(count));
      const copy = createList(store);
      for (const bytes of listpacksOf(list)) copy.appendListpack(bytes);
      expect([textsOf(copy), isDeque(copy)]).toEqual([numbered(count), isDeque(list)]);
    }
  });
});

test('a cancelled capture sees nothing more, and the next one sees everything', () => {
  const list = createList(storeWith(2), numbered(6));
  const seen = [];
  list.record.handle.capture(() => seen.push('first')).cancel();
  list.drop(End.Head, 1);
  const capture = list.record.handle.capture((_, index) => seen.push(index));
  while (!capture.step());
  expect(seen).toEqual([0, 1, 2]);
});

test('a clone shares nothing with its source', () => {
  const store = storeWith(2);
  const list = createList(store, numbered(7));
  const record = new KeyRecord(store).createLike(list.record, Slice.of('copy'), undefined);
  record.unshareValue();
  list.replace(3, Slice.of('changed'));
  destroy(list);
  expect(textsOf({ record })).toEqual(numbered(7));
});

test('compaction reaches every node of a long list, in several steps', () => {
  const store = storeWith(1);
  const list = createList(store, numbered(1200));
  const move = moveEverything(store.arena);
  const moved = [];
  let cursor = 0;
  do cursor = list.record.handle.compact(cursor, (block) => moved[moved.push(move(block)) - 1]);
  while (cursor !== 0);
  expect([moved.length, textsOf(list)]).toEqual([1200, numbered(1200)]);
});

test.each([
  [10, 1000],
  [10, 50_000],
  [1000, 500],
  [5000, 100],
])('elements of %i bytes, %i of them, take little more than their listpacks', (width, count) => {
  const list = createList(storeWith(-2));
  for (const text of numbered(count, width)) list.push(End.Head, [Slice.of(text)]);
  const packedBytes = listpacksOf(list).reduce((sum, { length }) => sum + length, 0);
  expect(list.record.handle.blockBytes / packedBytes).toBeLessThan(1.07);
});

test('a long queue allocates a few times a node, not for each element', () => {
  const store = storeWith(-2);
  const list = createList(store, numbered(4000, 100));
  const allocate = store.arena.allocate.bind(store.arena);
  let allocationCount = 0;
  store.arena.allocate = (sizeBytes) => {
    allocationCount++;
    return allocate(sizeBytes);
  };
  for (const text of numbered(20_000)) {
    list.push(End.Head, [Slice.of(text)]);
    if (text.endsWith('00')) list.drop(End.Tail, 1);
  }
  expect(allocationCount).toBeLessThan(100);
});

test('a great many empty elements do not end up in one listpack', () => {
  const list = createList(storeWith(-2));
  list.push(End.Head, Array(70_000).fill(Slice.of('')));
  expect([list.length, isDeque(list)]).toEqual([70_000, true]);
});
