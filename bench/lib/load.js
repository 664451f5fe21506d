// Ways to put load on a server.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { promisify } from 'node:util';
import { cpuSecondsOfEndedChildren } from './cpu-time.js';

const FILL_BATCH = 1000;

/** The name that `redis-benchmark -r` gives its key with this number. */
export const benchmarkKey = (number) => `key:${String(number).padStart(12, '0')}`;

export function encode(words) {
  return `*${words.length}\r\n${words.map((word) => `$${String(word).length}\r\n${word}\r\n`).join('')}`;
}

/** Every line ends a reply, but for the length line of a bulk string that is not null. */
function countReplies(text) {
  let count = 0;
  for (let at = 0, end = text.indexOf('\n'); end >= 0; at = end + 1, end = text.indexOf('\n', at)) {
    if (text[at] !== '$' || text[at + 1] === '-') count++;
  }
  return count;
}

async function exchange({ name }, socket, batch, count) {
  socket.write(batch, 'latin1');
  let replies = '';
  while (countReplies(replies) < count) replies += (await once(socket, 'data'))[0];
  const error = /^-.*/m.exec(replies);
  if (error) throw new Error(`${name}: ${error[0]}`);
}

/**
 * Sends each server `commandFor(n)` for each n from `from` up to `to`, in pipelined batches, and resolves to the
 * longest time in milliseconds that a batch took. No reply may be an aggregate or span lines.
 */
export async function fillAll(servers, from, to, commandFor, batchSize = FILL_BATCH) {
  const sockets = servers.map(({ port }) => connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1'));
  let longestMs = 0;
  for (let start = from; start < to; start += batchSize) {
    const count = Math.min(batchSize, to - start);
    const batch = Array.from({ length: count }, (_, index) => encode(commandFor(start + index))).join('');
    const sentMs = performance.now();
    await Promise.all(servers.map((server, index) => exchange(server, sockets[index], batch, count)));
    longestMs = Math.max(longestMs, performance.now() - sentMs);
  }
  for (const socket of sockets) socket.destroy();
  return longestMs;
}

export const fill = (server, ...rest) => fillAll([server], ...rest);

/**
 * One run of `redis-benchmark`, as requests a second, latencies, and the CPU time that the server and the load
 * generator spent on each request. Its clock counts whole milliseconds and stops at the last reply. It never gets
 * `--threads`, under which the clock stops only at the next quarter of a second.
 */
export async function runBenchmark(program, server, requests, args) {
  const coreBefore = await server.coreCpuSeconds();
  const [serverBefore, loadBefore] = [server.cpuSeconds, cpuSecondsOfEndedChildren()];
  const fixed = ['-h', '127.0.0.1', '-p', server.port, '-n', requests, '--csv'];
  const { stdout } = await promisify(execFile)(program, [...fixed, ...args].map(String));
  const [rate, , , p50Ms, , p99Ms] = stdout.trim().split('","').slice(-7).map(Number.parseFloat);
  // A run of under a millisecond has the rate "inf".
  if (!(p50Ms >= 0)) throw new Error(`redis-benchmark gave no result for ${server.name}: ${stdout}`);
  return {
    rate: rate || requests * 1000,
    p50Ms,
    p99Ms,
    cpuMicroseconds: ((server.cpuSeconds - serverBefore) * 1e6) / requests,
    coreMicroseconds: (((await server.coreCpuSeconds()) - coreBefore) * 1e6) / requests,
    loadMicroseconds: ((cpuSecondsOfEndedChildren() - loadBefore) * 1e6) / requests,
  };
}
