// What a growing keyspace costs: memory for each key, and the longest pause on the way.
import { benchmarkKey, fill, fillAll } from '../lib/load.js';
import { withServers } from '../lib/servers.js';
import { describeRatio } from '../lib/targets.js';

const VALUE = 'x'.repeat(16);
const MILLION = 1_000_000;
const setKey = (number) => ['SET', benchmarkKey(number), VALUE];

const KEY_KINDS = {
  strings: setKey,
  'strings with TTLs': (number) => [...setKey(number), 'EX', 86_400],
  'hashes of 3 fields': (number) => ['HSET', benchmarkKey(number), 'name', VALUE, 'email', VALUE, 'visits', number],
};
const RSS_TARGET = 0.8;

/** Growth from `keyCount` keys to five times as many, so that what a server takes when empty does not count. */
export async function keys({ kinds, keyCount, match, report }) {
  for (const [name, commandFor] of Object.entries(KEY_KINDS)) {
    const title = `RSS growth per key, ${name}`;
    if (!match.test(title)) continue;
    const sizes = await withServers(kinds, [], async (servers) => {
      await fillAll(servers, 0, keyCount, commandFor);
      const before = servers.map(({ rssBytes }) => rssBytes);
      await fillAll(servers, keyCount, 5 * keyCount, commandFor);
      return servers.map(({ rssBytes }, index) => (rssBytes - before[index]) / (4 * keyCount));
    });
    const smaller = sizes.indexOf(Math.min(...sizes.slice(1)), 1);
    const bytesPerKey = Object.fromEntries(kinds.map((kind, index) => [kind.name, sizes[index]]));
    const result = {
      title,
      most: RSS_TARGET,
      ratio: sizes[0] / sizes[smaller],
      peer: kinds[smaller].name,
      bytesPerKey,
    };
    const figures = Object.entries(bytesPerKey).map(([server, bytes]) => `${server} ${bytes.toFixed(1)} B`);
    report(result, `${title}: ${describeRatio(result)}\n    ${figures.join(', ')}`);
  }
}

/** The longest round trip of a small batch bounds the longest stall from above. The first million keys warm it up. */
export async function stalls({ kinds, report }) {
  await withServers([kinds[0]], [], async ([server]) => {
    await fill(server, 0, MILLION, setKey, 500);
    const longestMs = await fill(server, MILLION, 20 * MILLION, setKey, 500);
    const title = 'longest round trip of 500 SETs while growing from 1M to 20M keys';
    report({ title, longestMs }, `${title}: ${longestMs.toFixed(1)} ms`);
  });
}

const member = (number) => `member:${number}`;
const ADDERS = {
  list: (key, number) => ['RPUSH', key, member(number)],
  set: (key, number) => ['SADD', key, member(number)],
  hash: (key, number) => ['HSET', key, member(number), VALUE],
  'sorted set': (key, number) => ['ZADD', key, (number * 7919) % 100_003, member(number)],
  stream: (key, number) => ['XADD', key, `${number + 1}-0`, 'field', VALUE],
};
const ELEMENT_COUNT = 500_000;

/** By `used_memory`, with the keys included. */
export async function collections({ kinds, report }) {
  await withServers(kinds, [], async (servers) => {
    for (const [type, add] of Object.entries(ADDERS)) {
      for (const size of [10, ELEMENT_COUNT]) {
        const bytesPerElement = {};
        for (const server of servers) {
          await server.client.flushall('SYNC');
          const before = await server.info('memory', 'used_memory');
          await fill(server, 0, ELEMENT_COUNT, (number) => add(benchmarkKey(Math.floor(number / size)), number));
          bytesPerElement[server.name] = ((await server.info('memory', 'used_memory')) - before) / ELEMENT_COUNT;
        }
        const title = `bytes per element in a ${type} of ${size.toLocaleString('en')}`;
        const figures = Object.entries(bytesPerElement).map(([name, bytes]) => `${name} ${bytes.toFixed(1)}`);
        report({ title, bytesPerElement }, `${title}: ${figures.join(', ')}`);
      }
    }
  });
}
