// Search beside Orama, by CPU time. redthread's includes the sockets and the hashes; Orama is called in its own process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { preciseCpuSecondsOf } from '../lib/cpu-time.js';
import { median } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { COLLECTIONS, fieldsOf } from '../search/collections.js';

const BATCH = 1000;
const PIPELINE = 16;
const ROUND_SECONDS = 0.25;
const WARM_UP_ROUNDS = 3;
const MAX_QUERY_COUNT = 4000;
const RECALL_QUERY_COUNT = 100;
const ORAMA_HEAP_MEGABYTES = 12_000;

function startOrama() {
  const execArgv = ['--expose-gc', `--max-old-space-size=${ORAMA_HEAP_MEGABYTES}`];
  const child = fork(new URL('../search/orama.js', import.meta.url), { execArgv, serialization: 'advanced' });
  const ended = once(child, 'exit').then(() => Promise.reject(new Error('Orama has exited')));
  ended.catch(() => {});
  const call = async (message) => child.send(message) && (await Promise.race([once(child, 'message'), ended]))[0];
  return { call, stop: () => child.kill('SIGKILL') };
}

async function timed(server, task) {
  const before = preciseCpuSecondsOf(server.child.pid);
  const result = await task();
  return { result, seconds: preciseCpuSecondsOf(server.child.pid) - before };
}

const createIndex = ({ client }, { schema }) => client.call('FT.CREATE', 'i', 'SCHEMA', ...schema.split(' '));

async function write({ client }, document, count) {
  for (let from = 0; from < count; from += BATCH) {
    const commands = Array.from({ length: Math.min(BATCH, count - from) }, (_, at) => [
      'hset',
      `d:${from + at}`,
      ...fieldsOf(document()),
    ]);
    await client.pipeline(commands).exec();
  }
}

/** Gives the longest that a PING waited meanwhile, in milliseconds. */
async function untilBuilt({ client }) {
  let longestMs = 0;
  for (;;) {
    for (let left = 20; left > 0; left--) {
      const startMs = performance.now();
      await client.ping();
      longestMs = Math.max(longestMs, performance.now() - startMs);
      await sleep(2);
    }
    const info = await client.call('FT.INFO', 'i');
    if (info[info.indexOf('indexing') + 1] === 0) return longestMs;
  }
}

async function ask(server, queries) {
  const { result, seconds } = await timed(server, async () => {
    const replies = [];
    for (let at = 0; at < queries.length; at += PIPELINE) {
      const send = (words) => server.client.call('FT.SEARCH', 'i', ...words, 'DIALECT', 2);
      replies.push(...(await Promise.all(queries.slice(at, at + PIPELINE).map(send))));
    }
    return replies;
  });
  return {
    seconds,
    answers: result.map(([total, ...rest]) => ({ total, keys: rest.filter((_, at) => at % 2 === 0) })),
  };
}

/** Each side gets as many queries as fill a round, after some rounds to warm up. */
async function compareQueries(sides, draw, rounds) {
  const counts = sides.map(() => 2);
  const costs = sides.map(() => []);
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [index, side] of sides.entries()) {
      const { seconds } = await side(Array.from({ length: counts[index] }, () => draw()[index]));
      if (round >= 0) costs[index].push((seconds * 1e6) / counts[index]);
      counts[index] = Math.min(Math.ceil((counts[index] * ROUND_SECONDS) / Math.max(seconds, 1e-3)), MAX_QUERY_COUNT);
    }
  }
  return costs.map(median);
}

/** Orama measures every vector, so its answer is the truth. */
async function checkAnswers(sides, draw, isApproximate) {
  const queries = Array.from({ length: isApproximate ? RECALL_QUERY_COUNT : 2 }, draw);
  const [ours, theirs] = await Promise.all(
    sides.map(async (side, index) => (await side(queries.map((forms) => forms[index]))).answers),
  );
  const hits = ours.flatMap(({ keys }, at) => keys.filter((key) => theirs[at].keys.includes(key)));
  if (isApproximate) return hits.length / theirs.flatMap(({ keys }) => keys).length;
  if (ours.some(({ total }, at) => total !== theirs[at].total))
    throw new Error(`The totals for ${queries[0][0]} differ: ${ours[0].total} and ${theirs[0].total}`);
  return undefined;
}

async function measure(server, orama, name, { keyCount: count, rounds, report }) {
  const collection = COLLECTIONS[name];
  const source = collection.source(count);
  const show = (what, unit, ours, theirs, more = '') => {
    const title = `${count} ${name}: ${what}`;
    const beside = theirs === undefined ? '' : `, Orama ${theirs.toFixed(1)}, ratio ${(theirs / ours).toFixed(2)}`;
    report({ title, unit, redthread: ours, orama: theirs }, `${title}: ${ours.toFixed(1)} ${unit}${beside}${more}`);
  };
  const each = (seconds) => (seconds * 1e6) / count;

  server.client.disconnect();
  server.client = server.connect({ protocol: 2 });
  await server.client.config('SET', 'search-timeout', 0);
  const rssBefore = server.rssBytes;
  await createIndex(server, collection);
  const writing = await timed(server, () => write(server, source.document, count));
  const linking = await timed(server, () => untilBuilt(server));
  const filled = await orama.call({ name, count });
  show('writing and indexing', 'µs a document', each(writing.seconds + linking.seconds), each(filled.seconds));
  show('growth of RSS', 'bytes a document', (server.rssBytes - rssBefore) / count, filled.rssBytes / count);

  const sides = [(queries) => ask(server, queries), (queries) => orama.call({ queries })];
  // The first kind would otherwise pay for compiling what all of them use.
  await compareQueries(sides, () => Object.values(collection.queries)[0](source), rounds);
  for (const [title, make] of Object.entries(collection.queries)) {
    const draw = () => make(source);
    const recall = await checkAnswers(sides, draw, collection.isApproximate);
    const [ours, theirs] = await compareQueries(sides, draw, rounds);
    show(title, 'µs', ours, theirs, recall === undefined ? '' : `, recall@10 ${recall.toFixed(3)}`);
  }
  orama.stop();

  let longestMs = linking.result;
  if (!collection.isApproximate) {
    await server.client.call('FT.DROPINDEX', 'i');
    await createIndex(server, collection);
    longestMs = await untilBuilt(server);
    const rewriting = await timed(server, () => write(server, source.document, count / 10));
    show('replacing a document', 'µs', 10 * each(rewriting.seconds));
  }
  show('longest wait of a client while the index is built', 'ms', longestMs);
}

export async function search(settings) {
  for (const name of Object.keys(COLLECTIONS).filter((one) => settings.match.test(one))) {
    const orama = startOrama();
    await withServers([{ ...settings.kinds[0], cold: true }], [], ([server]) =>
      measure(server, orama, name, settings),
    ).finally(orama.stop);
  }
}
