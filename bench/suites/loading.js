// Starting from a dump that Redis wrote, for each shape of small value: Redis's time until it is ready, over ours.
import { median, medianRatio } from '../lib/rounds.js';
import { Server, timeStart } from '../lib/servers.js';

const LEAST = 0.8;
const KEYS_PER_SCRIPT = 10_000;
const TOKEN = "redis.sha1hex(key) .. redis.sha1hex(key .. '+')";
const each = (count, call) => `for n = 1, ${count} do redis.call(${call}) end`;

/** By title: the share of `--keys` to make, and the Lua that writes `key`, whose number is `id`. */
const SHAPES = {
  strings: [2, "redis.call('SET', key, 'value:' .. id)"],
  'hashes of 10 fields': [1, each(10, "'HSET', key, 'field:' .. n, 'value:' .. id + n")],
  'session hashes': [1, `redis.call('HSET', key, 'user', id, 'token', ${TOKEN})`],
  'hashes of 30 long values': [0.1, each(30, "'HSET', key, 'field:' .. n, string.rep('some text ', 7) .. id + n")],
  'sets of 10 names': [1, each(10, "'SADD', key, 'member:' .. id + n")],
  'sets of 20 numbers': [1, each(20, "'SADD', key, id + n * 1000")],
  'sorted sets of 10': [1, each(10, "'ZADD', key, n * 1.25 + id, 'member:' .. id + n")],
  'lists of 10': [1, each(10, "'RPUSH', key, 'element:' .. id + n")],
  'streams of 5': [1, each(5, "'XADD', key, '*', 'field', 'value:' .. id + n")],
  'sorted sets of 200': [0.02, each(200, "'ZADD', key, (n * 7919) % 1000, 'member:' .. id + n")],
};

async function writeDump(server, count, lua) {
  const script = `for id = tonumber(ARGV[1]), tonumber(ARGV[2]) do local key = 'key:' .. id ${lua} end`;
  await server.client.flushall();
  for (let first = 0; first < count; first += KEYS_PER_SCRIPT) {
    await server.client.eval(script, 0, first, Math.min(first + KEYS_PER_SCRIPT, count) - 1);
  }
  await server.client.save();
}

export async function loading({ kinds: [ours, redis], keyCount, rounds, match, report }) {
  const author = await Server.start(redis);
  for (const [shape, [share, lua]] of Object.entries(SHAPES).filter(([name]) => match.test(name))) {
    const count = Math.ceil(keyCount * share);
    await writeDump(author, count, lua);
    const [own, theirs] = [[], []];
    for (let round = 0; round < rounds; round++) {
      own.push(await timeStart(ours, author));
      theirs.push(await timeStart(redis, author));
    }
    const [ratio, cpuRatio] = ['seconds', 'cpuSeconds'].map((figure) => medianRatio(theirs, own, figure));
    const seconds = [own, theirs].map((samples) => median(samples.map((sample) => sample.seconds)).toFixed(2));
    const title = `Start with ${count.toLocaleString('en')} ${shape}`;
    const text = `${ratio.toFixed(2)}× Redis (${seconds.join(' s against ')} s), ${cpuRatio.toFixed(2)}× by CPU time`;
    report({ title, ratio, cpuRatio, peer: redis.name, least: LEAST }, `${title}: ${text}`);
  }
  author.kill();
}
