// Ways to put load on a server.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { promisify } from 'node:util';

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

/**
 * Sends `commandFor(n)` for each n from `from` up to `to`, in pipelined batches, and resolves to the longest time in
 * milliseconds that a batch took. No reply may be an aggregate or span lines.
 */
export async function fill(server, from, to, commandFor, batchSize = FILL_BATCH) {
  const socket = connect({ host: '127.0.0.1', port: server.port, noDelay: true }).setEncoding('latin1');
  let longestMs = 0;
  for (let start = from; start < to; start += batchSize) {
    const count = Math.min(batchSize, to - start);
    const batch = Array.from({ length: count }, (_, index) => encode(commandFor(start + index))).join('');
    const sentMs = performance.now();
    socket.write(batch, 'latin1');
    let replies = '';
    while (countReplies(replies) < count) replies += (await once(socket, 'data'))[0];
    longestMs = Math.max(longestMs, performance.now() - sentMs);
    const error = /^-.*/m.exec(replies);
    if (error) throw new Error(`${server.name}: ${error[0]}`);
  }
  socket.destroy();
  return longestMs;
}

/** One run of `redis-benchmark`, as requests a second, latencies, and the server's CPU time for each request. */
export async function runBenchmark(program, server, requests, args) {
  const cpuBefore = server.cpuSeconds;
  const fixed = ['-h', '127.0.0.1', '-p', server.port, '-n', requests, '--csv'];
  const { stdout } = await promisify(execFile)(program, [...fixed, ...args].map(String));
  const [rate, , , p50Ms, , p99Ms] = stdout.trim().split('","').slice(-7).map(Number.parseFloat);
  if (!(rate > 0)) throw new Error(`redis-benchmark gave no result for ${server.name}: ${stdout}`);
  return { rate, p50Ms, p99Ms, cpuMicroseconds: ((server.cpuSeconds - cpuBefore) * 1e6) / requests };
}
