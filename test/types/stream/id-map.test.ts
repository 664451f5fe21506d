import { expect, test } from 'vitest';
import { ArenaAccount } from '../../../src/core/structures/arena-account.ts';
import { IdMap } from '../../../src/types/stream/id-map.ts';
import { StreamId } from '../../../src/types/stream/stream-id.ts';
import { createStore, moveEverything } from '../../support/store.ts';

const idOf = (number) => StreamId.of(Math.floor(number / 7), number % 7);

function createMap() {
  const { arena, random } = createStore();
  const map = new IdMap(new ArenaAccount(arena), 4);
  const add = (number) => {
    map.insert(idOf(number));
    map.setWord(0, number);
  };
  return { arena, random, map, add };
}

function contents(map, start = 'first', step = 'next') {
  const numbers = [];
  for (let isOn = map[start](); isOn; isOn = map[step]()) numbers.push(map.getWord(0));
  return numbers;
}

test.each([40, 600, 4500])('follows a sorted array while it fills and empties, among %i ids', (range) => {
  const { arena, random, map, add } = createMap();
  const present = new Uint8Array(range);
  const found = (isOn) => (isOn ? map.getWord(0) : -1);
  for (const share of [0.9, 0.02, 0.6, 0]) {
    const faults = [];
    for (let step = 0; step < 3 * range; step++) {
      const number = share === 0 ? (step * 7919) % range : random.below(range);
      const wanted = random.fraction() < share ? 1 : 0;
      if (found(map.seekAtLeast(idOf(number))) !== present.indexOf(1, number)) faults.push(number);
      if (found(map.seekAtMost(idOf(number))) !== present.lastIndexOf(1, number)) faults.push(number);
      if (!map.find(idOf(number))) wanted && add(number);
      else if (!wanted) map.remove();
      present[number] = wanted;
    }
    for (let from = StreamId.MIN; from; ) from = map.compact(from, moveEverything(arena));
    const expected = [...present.keys()].filter((number) => present[number]);
    expect(faults).toEqual([]);
    expect([map.size, contents(map), contents(map, 'last', 'previous').reverse()]).toEqual([
      expected.length,
      expected,
      expected,
    ]);
  }
  expect(arena.usedBytes).toBe(0);
});

test('ids that arrive in order fill their pages, and are released in steps', () => {
  const { arena, map, add } = createMap();
  for (let number = 0; number < 20_000; number++) add(number);
  expect(arena.usedBytes / map.size).toBeLessThan(22.5);
  let steps = 0;
  for (; map.size > 0; steps++) map.release(256);
  expect([steps, arena.usedBytes]).toEqual([Math.ceil(20_000 / 256), 0]);
});

test('holds the least and the greatest id', () => {
  const { map, add } = createMap();
  map.insert(StreamId.MAX);
  for (let number = 0; number < 200; number++) add(number);
  expect([map.find(StreamId.MIN), map.find(StreamId.MAX), map.next()]).toEqual([true, true, false]);
});
