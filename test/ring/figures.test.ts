import { expect, test } from 'vitest';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { allocateRing, RING_FULL, RingConsumer, RingFigures, RingProducer } from '../../src/ring/ring.ts';

const CAPACITY = 4096;
/** With its header, a quarter of the ring. */
const PAYLOAD = 1016;

function ends() {
  const memory = allocateRing(CAPACITY, 2 ** 31 - 1024);
  const bell = new Doorbell(Doorbell.allocate());
  const consumer = new RingConsumer(memory, bell);
  const drain = () => {
    consumer.poll();
    while (consumer.next());
    consumer.release();
  };
  return { producer: new RingProducer(memory, bell), figures: new RingFigures(memory), drain };
}

test('the depth of a ring is what has been published and not released, and the peak is its largest', () => {
  const { producer, figures, drain } = ends();
  producer.claim(0, PAYLOAD);
  producer.claim(0, PAYLOAD);
  expect(figures.depthBytes).toBe(0);
  producer.publish();
  expect(figures.depthBytes).toBe(2048);
  drain();
  producer.claim(0, PAYLOAD);
  producer.publish();
  expect([figures.depthBytes, figures.peakBytes]).toEqual([1024, 2048]);
  figures.forgetPeak();
  expect(figures.peakBytes).toBe(0);
});

test('a wait for room counts once, however often the producer tries', () => {
  const { producer, figures, drain } = ends();
  for (let wait = 1; wait <= 3; wait++) {
    while (producer.claim(0, PAYLOAD) !== RING_FULL);
    producer.claim(0, PAYLOAD);
    expect(figures.fullWaitCount).toBe(wait);
    producer.publish();
    drain();
  }
});

test('only a ring that ends a sleep is a wake-up', async () => {
  const memory = Doorbell.allocate();
  const [sleeper, other] = [new Doorbell(memory), new Doorbell(memory)];
  other.ring();
  await new Promise((wake) => {
    sleeper.sleep(() => false, wake);
    other.ring();
    other.ring();
  });
  expect(other.wakeUpCount).toBe(1);
});
