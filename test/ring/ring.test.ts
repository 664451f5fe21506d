import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { allocateRing, RING_FULL, RingConsumer, RingProducer } from '../../src/ring/ring.ts';
import { race } from './race-partner.ts';

const CAPACITY = 4096;

function ends(startPosition = 0) {
  const memory = allocateRing(CAPACITY, startPosition);
  const bell = new Doorbell(Doorbell.allocate());
  return { producer: new RingProducer(memory, bell), consumer: new RingConsumer(memory, bell) };
}

test('a record is seen only once it is published', () => {
  const { producer, consumer } = ends();
  producer.claim(7, 10);
  expect(consumer.poll()).toBe(false);
  producer.publish();
  expect([consumer.poll(), consumer.next(), consumer.tag, consumer.length, consumer.next()]).toEqual([
    true,
    true,
    7,
    10,
    false,
  ]);
});

test('a full ring has room again only after a release', () => {
  const { producer, consumer } = ends();
  while (producer.claim(0, 100) !== RING_FULL);
  producer.publish();
  for (consumer.poll(); consumer.next(); );
  expect([producer.claim(0, 100), producer.mayHaveRoom]).toEqual([RING_FULL, false]);
  consumer.release();
  expect(producer.mayHaveRoom).toBe(true);
  expect(producer.claim(0, producer.maxPayloadBytes)).not.toBe(RING_FULL);
});

test.each([
  ['2^31', 2 ** 31],
  ['2^32', 2 ** 32],
])('two threads with both rings full lose nothing, while positions pass %s', async (_, boundary) => {
  const rings = [0, 1].map(() => allocateRing(CAPACITY, boundary - 100 * CAPACITY));
  const bells = [Doorbell.allocate(), Doorbell.allocate()];
  const count = 20_000;
  const side = (own) => ({
    outgoing: rings[own],
    incoming: rings[1 - own],
    ownBell: bells[own],
    otherBell: bells[1 - own],
    count,
    seed: own,
  });
  const { outputFiles } = buildSync({
    entryPoints: ['test/ring/race-partner.ts'],
    bundle: true,
    platform: 'node',
    write: false,
  });
  const partner = new Worker(outputFiles[0].text, { eval: true, workerData: side(1) });
  onTestFinished(() => partner.terminate());
  expect(await Promise.all([race(side(0)), once(partner, 'message')])).toEqual([count, [count]]);
});
