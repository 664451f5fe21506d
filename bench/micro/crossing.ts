// What it costs to take a batch of requests to another thread and bring its replies back, by each way that Node has.
// Every request is a GET with a key of 16 bytes, and its reply is that key. Both threads sleep while they wait.
import { type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import { Packr } from 'msgpackr';
import { Piscina } from 'piscina';
import { Bench } from 'tinybench';
import { Slice } from '../../src/bytes/slice.ts';
import { Receiver, Sender } from '../../src/ring/channel.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { allocateRing, RingConsumer, RingProducer } from '../../src/ring/ring.ts';
import { benchmarkKey } from '../lib/load.js';
import answer from './crossing-task.js';

const BATCH_SIZES = [1, 16, 256];
const RING_BYTES = 1024 * 1024;
const TITLE = 'a round trip between threads';
const packr = new Packr();

interface End {
  readonly input: SharedArrayBuffer;
  readonly output: SharedArrayBuffer;
  readonly ownBell: SharedArrayBuffer;
  readonly otherBell: SharedArrayBuffer;
}

/** Calls `take` with each message, and `done` after those that came together. */
function listen({ input, output, ownBell, otherBell }: End, take: (body: Slice) => void, done: () => void): Sender {
  const [own, other] = [new Doorbell(ownBell), new Doorbell(otherBell)];
  const receiver = new Receiver(new RingConsumer(input, other));
  const turn = () => {
    while (!own.sleep(() => receiver.poll(), turn)) {
      while (receiver.next()) take(receiver.body);
      receiver.release();
      done();
    }
  };
  queueMicrotask(turn);
  return new Sender(new RingProducer(output, other));
}

function send(sender: Sender, body: Slice): void {
  const { region, start } = sender.claim(0, body.length);
  body.copyTo(region, start);
}

/** A packed message is a view of a large buffer, all of which postMessage would copy. */
const pack = (value: unknown) => new Uint8Array(packr.pack(value));

export function serveCrossings(): void {
  const port = parentPort as MessagePort;
  const sender: Sender = listen(
    workerData,
    (body) => send(sender, body),
    () => sender.publish(),
  );
  port.on('message', (message) =>
    port.postMessage(Array.isArray(message) ? answer(message) : pack(answer(packr.unpack(message)))),
  );
}

/** By name, functions from the keys of a batch to one that makes its round trip. */
function startWays() {
  const [requests, replies] = [allocateRing(RING_BYTES), allocateRing(RING_BYTES)];
  const [ownBell, otherBell] = [Doorbell.allocate(), Doorbell.allocate()];
  const otherEnd: End = { input: requests, output: replies, ownBell: otherBell, otherBell: ownBell };
  const worker = new Worker(new URL(import.meta.url), { workerData: otherEnd });
  const pool = new Piscina({
    filename: new URL('../../../bench/micro/crossing-task.js', import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
  });
  let finish = (_reply?: unknown): void => {};
  const trip = (start: () => void) =>
    new Promise((resolve) => {
      finish = resolve;
      start();
    });
  const sender = listen(
    { input: replies, output: requests, ownBell, otherBell },
    () => {},
    () => finish(),
  );
  worker.on('message', (message) => finish(Array.isArray(message) ? message : packr.unpack(message)));
  const toRequests = (keys: string[]) => keys.map((key) => ['GET', key]);
  return {
    rings(keys: string[]) {
      const bodies = keys.map((key) => Slice.of(`GET${key}`));
      return () =>
        trip(() => {
          for (const body of bodies) send(sender, body);
          sender.publish();
        });
    },
    'postMessage with msgpackr':
      (keys: string[], batch = toRequests(keys)) =>
      () =>
        trip(() => worker.postMessage(pack(batch))),
    'postMessage alone':
      (keys: string[], batch = toRequests(keys)) =>
      () =>
        trip(() => worker.postMessage(batch)),
    piscina:
      (keys: string[], batch = toRequests(keys)) =>
      () =>
        pool.run(batch),
  };
}

/** Resolves to the number of cases that ran. */
export async function timeCrossings(match: RegExp): Promise<number> {
  if (!match.test(TITLE)) return 0;
  console.log(
    `Microseconds for ${TITLE}, by the requests in a batch\n${BATCH_SIZES.map((size) => `${size}`.padStart(8)).join('')}`,
  );
  for (const [name, prepare] of Object.entries(startWays())) {
    const bench = new Bench({ time: 1000, throws: true });
    for (const size of BATCH_SIZES)
      bench.add(`${size}`, prepare(Array.from({ length: size }, (_, at) => benchmarkKey(at))), { async: true });
    const times = (await bench.run()).map(({ result }) => (result.latency.p50 * 1000).toFixed(1).padStart(8));
    console.log(`${times.join('')}      ${name}`);
  }
  return 1;
}
