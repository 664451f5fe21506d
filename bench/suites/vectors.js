// A vector set beside Redis 8's: the CPU time of VADD and VSIM, how much of the truth VSIM finds, and the memory.
import { vectorSource } from '../lib/made-up.js';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const DIMENSIONS = 384;
const MAX_VECTOR_COUNT = 100_000;
const ADD_ROUNDS = 20;
const QUERY_COUNT = 1000;
const RECALL_QUERY_COUNT = 200;
const BATCH = 100;
const LEAST_RATIO = 0.6;

async function callAll({ client }, commands) {
  const replies = [];
  for (let at = 0; at < commands.length; at += BATCH) {
    replies.push(...(await Promise.all(commands.slice(at, at + BATCH).map((command) => client.call(...command)))));
  }
  return replies;
}

/** The rate is of commands in a second of the server's CPU time, all its threads counted. */
async function measureCpu(server, commands) {
  const before = server.cpuSeconds;
  await callAll(server, commands);
  const seconds = server.cpuSeconds - before;
  return { rate: commands.length / seconds, cpuMicroseconds: (seconds * 1e6) / commands.length };
}

async function recallOf(server, searches) {
  const found = await callAll(server, searches);
  const truths = await callAll(
    server,
    searches.map((search) => [...search, 'TRUTH']),
  );
  const hits = found.flatMap((names, index) => names.filter((name) => truths[index].includes(name)));
  return hits.length / truths.flat().length;
}

export function vectors({ kinds, rounds, keyCount, report }) {
  const [ours, redis] = kinds;
  return withServers([ours, redis], [], async (servers) => {
    if (!(await servers[1].client.command('INFO', 'VADD'))[0]) {
      return report({ title: 'Vector sets' }, `Vector sets: ${redis.name} has none. Give Redis 8 with --redis.`);
    }
    const compare = async (title, roundCount, measure) => {
      const result = { title, least: LEAST_RATIO, ...(await compareInRounds(servers, roundCount, measure)) };
      report(result, describeComparison(title, result));
    };
    const next = vectorSource(DIMENSIONS);
    const draw = () => Buffer.from(next().buffer);
    const count = Math.min(keyCount, MAX_VECTOR_COUNT);
    const additions = Array.from({ length: count }, (_, index) => ['VADD', 'vectors', 'FP32', draw(), `item:${index}`]);
    const searches = Array.from({ length: QUERY_COUNT }, () => ['VSIM', 'vectors', 'FP32', draw()]);
    const rssBefore = servers.map(({ rssBytes }) => rssBytes);
    const left = new Map(servers.map((server) => [server, [...additions]]));
    await compare(`VADD of ${count} vectors of ${DIMENSIONS} dimensions`, ADD_ROUNDS, (server) =>
      measureCpu(server, left.get(server).splice(0, Math.ceil(count / ADD_ROUNDS))),
    );
    const grownBytes = servers.map(({ rssBytes }, index) => rssBytes - rssBefore[index]);
    await compare('VSIM', rounds, (server) => measureCpu(server, searches));
    await compare('VSIM NOTHREAD', rounds, (server) =>
      measureCpu(
        server,
        searches.map((search) => [...search, 'NOTHREAD']),
      ),
    );

    const figures = {};
    for (const [index, server] of servers.entries()) {
      figures[server.name] = {
        'recall@10': await recallOf(server, searches.slice(0, RECALL_QUERY_COUNT)),
        'MEMORY USAGE, bytes a vector': Math.round((await server.client.memory('USAGE', 'vectors')) / count),
        'RSS, bytes a vector': Math.round(grownBytes[index] / count),
      };
    }
    const lines = Object.entries(figures).map(([name, figure]) => `    ${name.padEnd(10)} ${JSON.stringify(figure)}`);
    report({ title: 'Vector recall and memory', servers: figures }, ['Vector recall and memory', ...lines].join('\n'));
  });
}
