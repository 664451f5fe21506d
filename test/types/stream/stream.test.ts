import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { checkListpack } from '../../../src/core/rdb/listpack-check.ts';
import { Stream } from '../../../src/types/stream/stream.ts';
import { StreamId } from '../../../src/types/stream/stream-id.ts';
import { createStore, moveEverything } from '../../support/store.ts';

const SEEDS = [1, 2, 3];
const NODE_ENTRIES = [1, 3, 200];
const idOf = (number) => StreamId.of(1798697568624 + Math.floor(number / 3), number % 3);

function createStream(seed) {
  const store = createStore({ 'stream-node-max-entries': NODE_ENTRIES[seed % 3] }, seed);
  return { store, stream: new Stream(store) };
}

test('a stream of one node never takes much more than a full node', () => {
  const stream = new Stream(createStore());
  const texts = [Slice.of('field'), Slice.of('x'.repeat(100))];
  for (let number = 0; number < 30; number++) stream.append(idOf(number), texts);
  expect([stream.nodeCount, stream.sizeBytes < 4096 + 256]).toEqual([1, true]);
});

/** Changes a stream at random, and keeps beside it in plain maps what it should hold. */
class Exercise {
  entries = new Map();
  groups = new Map();
  garbage = [];
  added = 0;

  constructor(seed) {
    Object.assign(this, createStream(seed));
  }

  below(limit) {
    return this.store.random.below(limit);
  }

  run(steps) {
    const actions = [...Array(8).fill('append'), ...Array(8).fill('assign'), 'delete', 'acknowledge', 'rare'];
    for (let step = 0; step < steps; step++) this[actions[this.below(actions.length)]]();
  }

  rare() {
    this[['trim', 'trim', 'compact', 'deleteConsumer', 'removeGroup', 'append'][this.below(6)]]();
  }

  append() {
    const value = ['7', '-70000', 'v'.repeat(this.below(150))][this.below(3)];
    const texts = this.below(4) > 0 ? ['field', value] : ['12', value, 'other', ''];
    this.stream.append(idOf(++this.added), texts.map(Slice.of));
    this.entries.set(this.added, texts);
  }

  delete() {
    const number = this.below(this.added + 1);
    expect(this.stream.delete(idOf(number))).toBe(this.entries.delete(number));
  }

  trim() {
    const numbers = [...this.entries.keys()];
    const excess = numbers.slice(0, this.below(6));
    const least = (excess.at(-1) ?? -1) + 1;
    const threshold = this.below(2) ? numbers.length - excess.length : idOf(least);
    expect(this.stream.trim({ threshold, isApproximate: false, limit: Infinity })).toBe(excess.length);
    for (const number of excess) this.entries.delete(number);
  }

  pickGroup() {
    const name = `g${this.below(3)}`;
    if (!this.groups.has(name)) {
      this.stream.createGroup(name, StreamId.MIN, 0);
      this.groups.set(name, { consumers: new Map(), pending: new Map() });
    }
    return { group: this.stream.groups.get(name), ...this.groups.get(name) };
  }

  assign() {
    const { group, consumers, pending } = this.pickGroup();
    const [name, id, time] = [`c${this.below(4)}`, idOf(this.below(this.added + 1)), this.below(1000)];
    const consumer = group.consumers.get(name) ?? group.createConsumer(name, 0);
    group.touch(consumer, time);
    group.assign(id, consumer, time, time + 1);
    consumers.set(name, time);
    pending.set(String(id), [name, time, time + 1]);
  }

  acknowledge() {
    const { group, pending } = this.pickGroup();
    const id = idOf(this.below(this.added + 1));
    expect(group.acknowledge(id)).toBe(pending.delete(String(id)));
  }

  deleteConsumer() {
    const { group, consumers, pending } = this.pickGroup();
    const name = `c${this.below(12)}`;
    if (consumers.delete(name)) group.deleteConsumer(group.consumers.get(name));
    for (const [id, [owner]] of pending) if (owner === name) pending.delete(id);
  }

  removeGroup() {
    const name = `g${this.below(15)}`;
    if (this.groups.delete(name)) this.garbage.push(this.stream.removeGroup(name));
    this.garbage = this.garbage.filter((group) => !group.release(20));
  }

  compact() {
    this.cursor = this.stream.compact(this.cursor ?? 0, moveEverything(this.store.arena));
  }

  release() {
    for (const part of [...this.garbage, this.stream]) while (!part.release(10));
  }

  expected() {
    return [
      `length ${this.entries.size}, ${this.added} added`,
      ...[...this.entries].map(([number, texts]) => `${idOf(number)} ${texts}`),
      ...[...this.groups].flatMap(([name, { consumers, pending }]) => [
        name,
        ...[...consumers, ...pending].map((row) => `${name} ${row}`),
      ]),
    ].sort();
  }
}

function describeEntries({ entries }) {
  const lines = [];
  for (let entry = entries.first(); entry; entry = entries.next()) {
    const texts = [];
    entry.readTexts({ bulk: (text) => texts.push(String(text)) });
    lines.push(`${entry.id} ${texts}`);
  }
  return lines;
}

/** Starts a capture whose nodes are restored into a second stream, as a save and a load would do. */
function record(stream) {
  const restored = createStream(0).stream;
  const lines = [];
  const capture = stream.capture({
    counters: ({ length, entriesAdded }) => lines.push(`length ${length}, ${entriesAdded} added`),
    group: ({ name }) => lines.push(name),
    node: (masterId, listpack) => restored.restoreNode(masterId, listpack) || lines.push('a refused node'),
    consumer: (group, { name, seenMs }) => lines.push(`${group} ${[name, seenMs]}`),
    pending: (group, { id, consumerName, deliveredMs, deliveryCount }) =>
      lines.push(`${group} ${[id, consumerName, deliveredMs, deliveryCount]}`),
  });
  const finish = () => {
    while (!capture.step());
    return [...lines, ...describeEntries(restored)].sort();
  };
  return { capture, finish };
}

test.each(SEEDS)('a stream holds what a plain model does, and frees all its memory (seed %i)', (seed) => {
  const exercise = new Exercise(seed);
  const { stream, store } = exercise;
  exercise.run(1500);
  expect(record(stream).finish()).toEqual(exercise.expected());
  expect(stream.sizeBytes).toBe(store.arena.usedBytes);

  const numbers = [...exercise.entries.keys()];
  const show = (number) => String(number && idOf(number));
  for (let probe = 0; probe <= exercise.added + 1; probe += 7) {
    const found = [
      String(stream.entries.seekAtLeast(idOf(probe))?.id),
      String(stream.entries.seekAtMost(idOf(probe))?.id),
    ];
    expect(found).toEqual([show(numbers.find((n) => n >= probe)), show(numbers.findLast((n) => n <= probe))]);
  }
  expect(String(stream.firstId)).toBe(show(numbers[0]));
  exercise.release();
  expect(store.arena.usedBytes).toBe(0);
});

test.each(SEEDS)('a capture sees the moment it began, through changes and deletion (seed %i)', (seed) => {
  const exercise = new Exercise(seed);
  exercise.run(1200);
  const abandoned = record(exercise.stream).capture;
  abandoned.step();
  abandoned.cancel();
  for (const isDeleted of [false, true]) {
    const expected = exercise.expected();
    const { capture, finish } = record(exercise.stream);
    for (let round = 0; round < 30; round++) {
      exercise.run(20);
      if (round % 3 === 0) capture.step();
    }
    if (isDeleted) exercise.release();
    expect(finish()).toEqual(expected);
  }
});

test.each(SEEDS)('a clone stays as it is while its source changes (seed %i)', (seed) => {
  const exercise = new Exercise(seed);
  exercise.run(1000);
  record(exercise.stream).finish();
  const [clone, expected] = [exercise.stream.clone(), exercise.expected()];
  exercise.run(500);
  exercise.release();
  expect(record(clone).finish()).toEqual(expected);
  while (!clone.release(100));
  expect(exercise.store.arena.usedBytes).toBe(0);
});

/** As Redis 8.8 dumps it after XADD of "1-1 a 1", "1-2 a x" and "300-0 b 2", and XDEL of 1-2. */
const REDIS_NODE =
  '38000000160002010101010181610200010201000100010101040103010001010181780204010001c12b02dfff02010181620202010601ff';
const FIRST_ID = StreamId.of(1, 1);
const fromHex = (hex) => Slice.over(Uint8Array.from(Buffer.from(hex, 'hex')));

test("a node has Redis's bytes", () => {
  const { stream } = createStream(2);
  stream.append(FIRST_ID, ['a', '1'].map(Slice.of));
  stream.append(StreamId.of(1, 2), ['a', 'x'].map(Slice.of));
  stream.append(StreamId.of(300, 0), ['b', '2'].map(Slice.of));
  stream.delete(StreamId.of(1, 2));
  const nodes = [];
  stream.capture({ counters() {}, node: (_, listpack) => nodes.push(listpack.toBuffer().toString('hex')) }).step();
  expect(nodes).toEqual([REDIS_NODE]);
});

test('a damaged node is refused, or else reads the same in both directions', () => {
  const { store } = createStream(2);
  let refusedCount = 0;
  for (let at = 0; at < REDIS_NODE.length / 2; at++) {
    for (const byte of [0, 1, 2, 5, 0x7f, 0x85, 0xdf, 0xef, 0xf0, 0xf4, 0xff]) {
      const node = fromHex(REDIS_NODE);
      node.region.bytes[at] = byte;
      const stream = new Stream(store);
      const checked = checkListpack(node);
      if (!checked || !stream.restoreNode(FIRST_ID, checked)) refusedCount++;
      let backwardCount = 0;
      for (let entry = stream.entries.last(); entry; entry = stream.entries.previous()) backwardCount++;
      expect([describeEntries(stream).length, backwardCount]).toEqual([stream.length, stream.length]);
    }
  }
  expect(refusedCount).toBeGreaterThan(400);
});

test('a node that repeats ids is refused, and so are counters that contradict the nodes', () => {
  const { stream } = createStream(2);
  expect([1, 2].map(() => stream.restoreNode(FIRST_ID, fromHex(REDIS_NODE)))).toEqual([true, false]);
  const counters = { length: 2, lastId: StreamId.of(300, 0), maxDeletedId: StreamId.MIN, entriesAdded: 3 };
  const changes = [{ length: 3 }, { lastId: FIRST_ID }, {}];
  expect(changes.map((change) => stream.restoreCounters({ ...counters, ...change }))).toEqual([false, false, true]);
});

test('a node in which Redis put an entry behind a deleted one of a greater id is restored in order', () => {
  const { stream } = createStream(2);
  expect(
    stream.restoreNode(
      StreamId.of(5, 0),
      fromHex('310000001400010102010101816102000103010001000101010401030101010001010104010201dffe02000102010401ff'),
    ),
  ).toBe(true);
  expect(describeEntries(stream)).toEqual(['3-0 a,2']);
});

test('pending entries come by idleness, whatever the order of their deliveries', () => {
  let { store, stream } = createStream(1);
  const below = (limit) => store.random.below(limit);
  let group = stream.createGroup('group', idOf(0), 0);
  const model = new Map();
  group.createConsumer('consumer', 0);
  for (let step = 1, added = 0; step <= 3000; step++) {
    const number = below(3) > 0 ? ++added : below(added + 1);
    const timeMs = (step >> 2) - (below(9) === 0 ? below(20) : 0) + 20;
    const isReleased = below(20) === 0;
    group.assign(idOf(number), isReleased ? undefined : group.consumers.get('consumer'), timeMs, 1);
    model.delete(number);
    model.set(number, isReleased ? -1 : timeMs);
    for (const gone of step % 500 === 0 ? [...model.keys()] : [below(added + 1)]) {
      if (model.delete(gone)) group.acknowledge(idOf(gone));
    }
    if (step % 500 === 0) added = 0;
    if (step % 170 === 0) {
      stream = stream.clone();
      group = stream.groups.get('group');
    }
    if (step % 25 !== 0) continue;
    const expected = [...model].sort((a, b) => a[1] - b[1]).map(([each]) => idOf(each));
    expect([...group.pendingByIdleness()].map(({ id }) => id)).toEqual(expected);
  }
});
