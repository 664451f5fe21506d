// The types that Redis keeps in modules. No peer has them, so each command is compared with a plain one of redthread's.
import { benchmarkKey, fill, runBenchmark } from '../lib/load.js';
import { describeComparison, median, medianRatio } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { describeRatio } from '../lib/targets.js';
import { countForTime } from '../lib/workload.js';

const KEY_COUNT = 100_000;
const SHAPE = { clients: 50, pipeline: 16 };

const item = (index) => ({
  sku: `SKU-${10_000 + index}`,
  title: `Stoneware mug, size ${index % 7}`,
  price: 7.25 + index,
  count: index % 5,
  gift: index % 2 === 0,
});

const ORDER = {
  id: 48_213_377,
  status: 'shipped',
  created: '2026-03-14T09:26:53Z',
  customer: { name: 'Ada Example', email: 'ada@example.com', phone: '+1 555 0100', visits: 41 },
  address: { street: '12 Long Acre', city: 'Springfield', code: '40210', place: [51.5128, -0.1245] },
  tags: ['priority', 'repeat', 'newsletter'],
  items: Array.from({ length: 6 }, (_, index) => item(index)),
  note: 'Please leave the parcel with the neighbour at number 14 if nobody answers, and do not ring after eight in the evening, as the children are asleep by then.',
  total: 58.5,
  paid: true,
  coupon: null,
};
/** Of 1 KB. */
const DOCUMENT = JSON.stringify(ORDER);

/** Measures two commands in turn on one server. The ratio is of the first one's rate to the second's. */
async function compareCommands(
  { benchmarkProgram, rounds, seconds, match, report },
  server,
  { title, args, baseline, ...target },
) {
  if (!match.test(title)) return;
  const common = ['-c', SHAPE.clients, '-P', SHAPE.pipeline, '-r', KEY_COUNT];
  const samples = [[], []];
  const runs = [];
  for (const words of [args, baseline.args]) {
    const measure = (_, count) => runBenchmark(benchmarkProgram, server, count, [...common, ...words]);
    const count = await countForTime([server], measure, SHAPE, seconds);
    runs.push(() => measure(server, count));
  }
  for (let round = 0; round < rounds; round++) {
    for (const turn of [round % 2, 1 - (round % 2)]) samples[turn].push(await runs[turn]());
  }
  const medians = (list) =>
    Object.fromEntries(Object.keys(list[0]).map((name) => [name, median(list.map((one) => one[name]))]));
  const servers = { [args[0]]: medians(samples[0]), [baseline.name]: medians(samples[1]) };
  const result = { title, ...target, ratio: medianRatio(...samples), peer: baseline.name, servers };
  report(result, describeComparison(title, result));
}

const HGET = { name: 'HGET', args: ['HGET', 'hash:key:__rand_int__', 'status'] };

function fillHashes(server) {
  const fields = Object.entries(ORDER).filter(([, value]) => typeof value !== 'object' && String(value).length < 64);
  return fill(server, 0, KEY_COUNT, (index) => ['HSET', `hash:${benchmarkKey(index)}`, ...fields.flat()]);
}

async function measureDocuments({ kinds, keyCount, match, report }) {
  const title = `RSS growth for ${keyCount.toLocaleString('en')} documents of 1 KB`;
  if (!match.test(title)) return;
  await withServers([kinds[0]], [], async ([server]) => {
    const before = server.rssBytes;
    await fill(server, 0, keyCount, (index) => ['JSON.SET', benchmarkKey(index), '$', DOCUMENT]);
    const result = {
      title,
      most: 1.2,
      ratio: (server.rssBytes - before) / keyCount / DOCUMENT.length,
      peer: 'their text',
    };
    report(result, `${title}: ${describeRatio(result)}`);
  });
}

export async function json(context) {
  await withServers([context.kinds[0]], [], async ([server]) => {
    const [key, plainKey] = ['json:key:__rand_int__', 'key:__rand_int__'];
    await fill(server, 0, KEY_COUNT, (index) => ['JSON.SET', `json:${benchmarkKey(index)}`, '$', DOCUMENT]);
    await fill(server, 0, KEY_COUNT, (index) => ['SET', benchmarkKey(index), DOCUMENT]);
    await fillHashes(server);
    const items = Array.from({ length: 110_000 }, (_, index) => item(index));
    await server.client.call('JSON.SET', 'large', '$', JSON.stringify({ ...ORDER, items }));
    await server.client.call('JSON.SET', 'small', '$', DOCUMENT);
    const change = (name, index) => ['JSON.SET', name, `$.items[${index}].title`, '"__rand_int__"'];
    for (const comparison of [
      {
        title: 'JSON.GET of 1 KB',
        least: 0.4,
        args: ['JSON.GET', key],
        baseline: { name: 'GET', args: ['GET', plainKey] },
      },
      {
        title: 'JSON.SET of 1 KB',
        least: 0.4,
        args: ['JSON.SET', key, '$', DOCUMENT],
        baseline: { name: 'SET', args: ['SET', plainKey, DOCUMENT] },
      },
      { title: 'JSON.GET of one path', least: 0.7, args: ['JSON.GET', key, '$.total'], baseline: HGET },
      { title: 'JSON.GET of a nested path', least: 0.7, args: ['JSON.GET', key, '$.address.city'], baseline: HGET },
      {
        title: 'JSON.SET of one path in 10 MB',
        least: 0.2,
        args: change('large', 70_007),
        baseline: { name: 'in 1 KB', args: change('small', 3) },
      },
    ]) {
      await compareCommands(context, server, comparison);
    }
  });
  await measureDocuments(context);
}

export async function timeseries(context) {
  await withServers([context.kinds[0]], [], async ([server]) => {
    await fillHashes(server);
    await fill(server, 0, KEY_COUNT, (index) => [
      'TS.CREATE',
      `ts:${benchmarkKey(index)}`,
      'DUPLICATE_POLICY',
      'LAST',
      'LABELS',
      'room',
      index % 100,
    ]);
    await compareCommands(context, server, {
      title: 'TS.ADD',
      least: 0.7,
      args: ['TS.ADD', 'ts:key:__rand_int__', '*', 21.5],
      baseline: HGET,
    });
    const count = 500_000;
    await fill(server, 0, count, (index) => [
      'TS.ADD',
      'gauge',
      1.7e12 + 1000 * index,
      Math.round(50 + 30 * Math.sin(index / 40)),
    ]);
    const result = {
      title: 'A regular sample',
      most: 2,
      ratio: (await server.client.memory('USAGE', 'gauge')) / count,
      peer: 'a byte',
    };
    context.report(result, `${result.title}: ${describeRatio(result)}`);
  });
}

export async function bloom(context) {
  await withServers([context.kinds[0]], [], async ([server]) => {
    await fillHashes(server);
    await fill(server, 0, KEY_COUNT, (index) => ['BF.RESERVE', `bf:${benchmarkKey(index)}`, 0.01, 100]);
    await server.client.call('BF.RESERVE', 'seen', 0.01, 50_000_000);
    for (const [title, args] of [
      ['BF.ADD to many small filters', ['BF.ADD', 'bf:key:__rand_int__', '__rand_int__']],
      ['BF.ADD to a filter of 69 MB', ['BF.ADD', 'seen', '__rand_int__:__rand_int__']],
    ]) {
      await compareCommands(context, server, { title, least: 0.7, args, baseline: HGET });
    }
  });
}
