// Both ends of the ring's race test run this: each sends numbered messages while it checks those of the other.
import { isMainThread, parentPort, workerData } from 'node:worker_threads';
import { Random } from '../../src/numbers/random.ts';
import { Receiver, Sender } from '../../src/ring/channel.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { RingConsumer, RingProducer } from '../../src/ring/ring.ts';

const lengthOf = (serial) => (serial % 997 === 0 ? 20_000 : (serial * 31) % 300);
const byteOf = (serial, index) => (serial + index * 7) & 0xff;

/** Resolves to the number of messages that arrived whole and in order. It only ever wakes by its doorbell. */
export function race({ outgoing, incoming, ownBell, otherBell, count, seed }) {
  const bell = new Doorbell(ownBell);
  const sender = new Sender(new RingProducer(outgoing, new Doorbell(otherBell)));
  const receiver = new Receiver(new RingConsumer(incoming, new Doorbell(otherBell)));
  const random = new Random(seed);
  let sent = 0;
  let received = 0;
  let intact = 0;

  const send = () => {
    const { region, start, length } = sender.claim(sent, lengthOf(sent));
    for (let index = 0; index < length; index++) region.bytes[start + index] = byteOf(sent, index);
    sent++;
  };
  const check = ({ tag, body }) => {
    const isWhole =
      body.length === lengthOf(tag) && body.toBuffer().every((byte, index) => byte === byteOf(tag, index));
    if (isWhole && tag === received) intact++;
    received++;
  };
  const hasWork = () => receiver.poll() || sender.canProceed || (sent < count && !sender.isBacklogged);

  return new Promise((resolve) => {
    const turn = () => {
      do {
        for (let burst = random.below(60); burst > 0 && sent < count; burst--) send();
        sender.publish();
        for (receiver.poll(); receiver.next(); ) check(receiver);
        receiver.release();
        if (received === count && sent === count && !sender.isBacklogged) return resolve(intact);
      } while (!bell.sleep(hasWork, turn));
    };
    turn();
  });
}

if (!isMainThread && workerData?.outgoing) {
  parentPort.on('message', () => {});
  race(workerData).then((intact) => parentPort.postMessage(intact));
}
