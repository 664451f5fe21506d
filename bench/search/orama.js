// Orama in a process of its own. It answers each message with the CPU time of its calls into the library.
import { create, insert, search } from '@orama/orama';
import { COLLECTIONS } from './collections.js';

const BATCH = 1000;
let database;

function timed(task) {
  const before = process.cpuUsage();
  const result = task();
  const { user, system } = process.cpuUsage(before);
  return { result, seconds: (user + system) / 1e6 };
}

function fill({ name, count }) {
  const { oramaSchema, source } = COLLECTIONS[name];
  const { document } = source(count);
  const rssBefore = process.memoryUsage.rss();
  let seconds = 0;
  database = create({ schema: oramaSchema });
  for (let from = 0; from < count; from += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, count - from) }, (_, at) => {
      const { embedding, ...rest } = document();
      return { id: `d:${from + at}`, ...rest, ...(embedding && { embedding: Array.from(embedding) }) };
    });
    seconds += timed(() => batch.map((one) => insert(database, one))).seconds;
  }
  globalThis.gc();
  return { seconds, rssBytes: process.memoryUsage.rss() - rssBefore };
}

function ask({ queries }) {
  const { result, seconds } = timed(() => queries.map((query) => search(database, { limit: 10, ...query })));
  return { seconds, answers: result.map(({ count, hits }) => ({ total: count, keys: hits.map(({ id }) => id) })) };
}

process.on('message', (message) => process.send(message.queries ? ask(message) : fill(message)));
