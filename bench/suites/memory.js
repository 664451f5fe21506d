// How memory behaves under eviction, flushing and expiry.
import { setTimeout as sleep } from 'node:timers/promises';
import { fill } from '../lib/load.js';
import { measureEach } from '../lib/rounds.js';

const MEGABYTE = 1024 ** 2;
const BATCH = 500;
const megabytes = (bytes) => Math.round(bytes / MEGABYTE);
const rounded = (value, digits) => Number(value.toFixed(digits));

const load = (server, count, lineFor) => fill(server, 0, count, (index) => lineFor(index).split(' '), BATCH);

function loadValues(server, prefix, totalBytes, sizeBytes) {
  const value = 'x'.repeat(sizeBytes);
  const batchSize = Math.min(BATCH, Math.ceil(MEGABYTE / sizeBytes));
  const count = Math.ceil(totalBytes / (sizeBytes + 25));
  return fill(server, 0, count, (index) => ['SET', `${prefix}:${index}`, value], batchSize);
}

/** A cache of 16 MB before a million keys of 100 bytes, asked for by Zipf's law. The first third is a warm-up. */
async function zipf(server) {
  const [keyCount, requestCount, value] = [1_000_000, 1_500_000, 'x'.repeat(100)];
  const rates = {};
  for (const policy of ['allkeys-lru', 'allkeys-lfu']) {
    await server.client.flushall();
    await server.client.config('SET', 'maxmemory', '16mb', 'maxmemory-policy', policy);
    // A Lehmer generator, so that every server gets the same requests.
    const modulus = 2 ** 31 - 1;
    let state = 1;
    const request = () => {
      state = (state * 48271) % modulus;
      return `SET key:${Math.floor(keyCount ** (state / modulus))} ${value} NX GET`;
    };
    await load(server, requestCount / 3, request);
    await server.client.config('RESETSTAT');
    await load(server, (requestCount * 2) / 3, request);
    const [hits, misses] = await Promise.all(
      ['keyspace_hits', 'keyspace_misses'].map(async (name) => Number(await server.info('stats', name))),
    );
    rates[`${policy} hits, %`] = rounded((100 * hits) / (hits + misses), 1);
  }
  return rates;
}

/** Under a limit of 256 MB, values of each size in turn give way to those of the next. */
async function shiftThrough(server, sizes) {
  const limitBytes = 256 * MEGABYTE;
  await server.client.config('SET', 'maxmemory', limitBytes, 'maxmemory-policy', 'allkeys-lru');
  const startBytes = server.rssBytes;
  let peakBytes = startBytes;
  const watch = setInterval(() => {
    peakBytes = Math.max(peakBytes, server.rssBytes);
  }, 20);
  const growth = {};
  for (const [phase, sizeBytes] of Object.entries(sizes)) {
    await loadValues(server, phase, limitBytes, sizeBytes);
    growth[`peak growth of RSS / limit: ${phase}`] = rounded((peakBytes - startBytes) / limitBytes, 2);
  }
  clearInterval(watch);
  return growth;
}

const shift = (server) => shiftThrough(server, { small: 100, large: 4096, again: 100 });
const shiftLong = (server) => shiftThrough(server, { small: 1024, large: MEGABYTE, medium: 102_400, again: 1024 });

/** 500 MB of long values are flushed, and 500 MB of short ones follow. */
async function reuse(server) {
  const startBytes = server.rssBytes;
  const growth = {};
  for (const kilobytes of [100, 1024, 1]) {
    await loadValues(server, 'key', 500 * MEGABYTE, kilobytes * 1024);
    growth[`growth of RSS with values of ${kilobytes} KB, MB`] = megabytes(server.rssBytes - startBytes);
    await server.client.flushall();
    await sleep(3000);
    growth[`3 s after flushing those of ${kilobytes} KB`] = megabytes(server.rssBytes - startBytes);
  }
  return growth;
}

async function flush(server) {
  const startBytes = server.rssBytes;
  const value = 'x'.repeat(1000);
  await load(server, 400_000, (index) => `SET key:${index} ${value}`);
  const fullBytes = server.rssBytes;
  await server.client.flushall();
  await sleep(3000);
  return {
    'RSS at start, MB': megabytes(startBytes),
    'full, MB': megabytes(fullBytes),
    '3 s after FLUSHALL, MB': megabytes(server.rssBytes),
  };
}

/** A million keys expire at once, among a million that stay and a million that expire a day later. */
async function expiry(server) {
  const count = 1_000_000;
  const loadStartMs = Date.now();
  await load(server, count, (index) => `SET stays:${index} x`);
  await load(server, count, (index) => `SET later:${index} x EX 86400`);
  const dueMs = 2 * Date.now() - loadStartMs;
  await load(server, count, (index) => `SET due:${index} x PXAT ${dueMs}`);
  await sleep(dueMs - Date.now());
  let longestMs = 0;
  let leftCount = count;
  while (leftCount > 0 && Date.now() < dueMs + 10_000) {
    const askedMs = performance.now();
    leftCount = (await server.client.dbsize()) - 2 * count;
    longestMs = Math.max(longestMs, performance.now() - askedMs);
    await sleep(5);
  }
  return { 'keys left': leftCount, 'after, ms': Date.now() - dueMs, 'longest reply, ms': rounded(longestMs, 1) };
}

export const memory = (context) =>
  measureEach(context, { zipf, shift, 'shift to long values': shiftLong, reuse, flush, expiry });
