// Subscribers that only count bytes, so that they take as little as possible from the server that they measure.
import { once } from 'node:events';
import { connect } from 'node:net';
import { encode } from './load.js';

const buffer = Buffer.alloc(1 << 20);

/** Resolves once subscribed. Its `delivery` resolves to the times of the first and last of `sizeBytes` bytes. */
async function subscribe(port, channel, sizeBytes) {
  let leftBytes = sizeBytes + encode(['subscribe', channel]).length + ':1\r\n'.length;
  let firstMs;
  const callback = (count) => {
    leftBytes -= count;
    if (leftBytes === sizeBytes) socket.emit('subscribed');
    else if (leftBytes < sizeBytes) firstMs ??= performance.now();
    if (leftBytes <= 0) socket.destroy();
  };
  const socket = connect({ host: '127.0.0.1', port, onread: { buffer, callback } });
  socket.write(encode(['SUBSCRIBE', channel]));
  await once(socket, 'subscribed');
  const delivery = once(socket, 'close').then(() => {
    if (leftBytes !== 0) throw new Error(`A subscriber of port ${port} was ${leftBytes} bytes short`);
    return { firstMs, lastMs: performance.now() };
  });
  return { delivery };
}

/** Runs `publish`, which sends `count` messages, and resolves to its figures with the rate of complete deliveries. */
export async function withSubscribers(server, { subscriberCount, channel, message }, count, publish) {
  const sizeBytes = count * encode(['message', channel, message]).length;
  const subscribers = await Promise.all(
    Array.from({ length: subscriberCount }, () => subscribe(server.port, channel, sizeBytes)),
  );
  const cpuBefore = server.cpuSeconds;
  const [figures, ...times] = await Promise.all([publish(), ...subscribers.map(({ delivery }) => delivery)]);
  const spanMs = Math.max(...times.map(({ lastMs }) => lastMs)) - Math.min(...times.map(({ firstMs }) => firstMs));
  return {
    ...figures,
    rate: Math.min(figures.rate, (count * 1000) / spanMs),
    cpuMicroseconds: ((server.cpuSeconds - cpuBefore) * 1e6) / count,
  };
}
