// A load generator that costs little: it sends ready-made pipelines of GETs, and only counts the bytes that come back.
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchmarkKey, encode } from './load.js';

const CLIENT_COUNT = 50;
/** The load runs for this long before it is measured. */
const LEAD_IN_MS = 800;

/** Pipelines that together ask for about `keyCount` random keys. Each key must exist, with a value of `valueBytes`. */
export function preparePipelines(keyCount, valueBytes, depth) {
  const randomGet = () => encode(['GET', benchmarkKey(Math.floor(Math.random() * keyCount))]);
  const requests = Array.from({ length: Math.ceil(keyCount / depth) }, () =>
    Buffer.from(Array.from({ length: depth }, randomGet).join('')),
  );
  return { requests, depth, replyBytes: depth * (`$${valueBytes}\r\n\r\n`.length + valueBytes) };
}

/** Each client sends its next pipeline when the last has been answered. */
export async function replay(server, { requests, depth, replyBytes }, seconds) {
  const buffer = Buffer.alloc(64 * 1024);
  let [sentCount, answeredCount] = [0, 0];
  let failure;
  const sockets = Array.from({ length: CLIENT_COUNT }, () => {
    let dueBytes = 0;
    const send = () => {
      dueBytes = replyBytes;
      socket.write(requests[sentCount++ % requests.length]);
    };
    const callback = (length) => {
      dueBytes -= length;
      if (dueBytes < 0) failure = new Error(`${server.name} gave replies of the wrong size`);
      if (dueBytes !== 0) return;
      answeredCount += depth;
      send();
    };
    const socket = connect({ host: '127.0.0.1', port: server.port, noDelay: true, onread: { buffer, callback } }, send);
    return socket;
  });
  const read = () => [performance.now() / 1000, answeredCount, server.cpuSeconds, process.cpuUsage()];
  await sleep(LEAD_IN_MS);
  const [startSeconds, startCount, serverBefore, loadBefore] = read();
  await sleep(seconds * 1000);
  const count = answeredCount - startCount;
  const { user, system } = process.cpuUsage(loadBefore);
  const figures = {
    rate: count / (performance.now() / 1000 - startSeconds),
    cpuMicroseconds: ((server.cpuSeconds - serverBefore) * 1e6) / count,
    loadMicroseconds: (user + system) / count,
  };
  for (const socket of sockets) socket.destroy();
  if (failure || count === 0) throw failure ?? new Error(`${server.name} answered no pipeline in full`);
  return figures;
}
