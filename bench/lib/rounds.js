// Comparing servers on a noisy machine: each round measures all of them back to back, and only ratios within a round count.

import { median } from './median.js';
import { withServers } from './servers.js';
import { describeRatio } from './targets.js';

export { median };

/** The median of each figure in these objects of figures. */
export const mediansOf = (list) =>
  Object.fromEntries(Object.keys(list[0]).map((figure) => [figure, median(list.map((sample) => sample[figure]))]));

/** The median over the rounds of one server's figure divided by another's. */
export const medianRatio = (ours, theirs, figure = 'rate') =>
  median(ours.map((sample, round) => sample[figure] / theirs[round][figure]));

/**
 * `measure(server)` resolves to an object of figures, with `rate` among them. The first server is redthread, and
 * `ratio` is the median over the rounds of its rate to that of the peer with the higher median rate. Each server's
 * `earlierSamples` count too.
 */
export async function compareInRounds(servers, roundCount, measure, earlierSamples = servers.map(() => [])) {
  const samples = earlierSamples.map((earlier) => [...earlier]);
  await Promise.all(servers.map(({ client }) => client?.config('RESETSTAT')));
  for (let round = 0; round < roundCount; round++) {
    for (let turn = 0; turn < servers.length; turn++) {
      const index = (round + turn) % servers.length;
      samples[index].push(await measure(servers[index]));
    }
  }
  const medians = samples.map(mediansOf);
  const peerRates = medians.map(({ rate }, index) => (index === 0 || servers[index].storesNothing ? 0 : rate));
  const faster = peerRates.indexOf(Math.max(...peerRates));
  return {
    ratio: medianRatio(samples[0], samples[faster]),
    p99Ratio: 'p99Ms' in medians[0] ? medianRatio(samples[0], samples[faster], 'p99Ms') : undefined,
    peer: servers[faster].name,
    servers: Object.fromEntries(servers.map(({ name }, index) => [name, medians[index]])),
    samples: Object.fromEntries(servers.map(({ name }, index) => [name, samples[index]])),
    threads: Object.fromEntries(
      await Promise.all(servers.map(async (server) => [server.name, await server.threads()])),
    ),
  };
}

export function describeFigures({ rate, p50Ms, p99Ms, cpuMicroseconds, loadMicroseconds }) {
  const parts = [
    `${Math.round(rate).toLocaleString('en').padStart(10)}/s`,
    p50Ms !== undefined && `p50 ${p50Ms.toFixed(2)} ms  p99 ${p99Ms.toFixed(2)} ms`,
    cpuMicroseconds !== undefined && `CPU ${cpuMicroseconds.toFixed(2)} µs`,
    loadMicroseconds !== undefined && `(load generator ${loadMicroseconds.toFixed(2)} µs)`,
  ];
  return parts.filter(Boolean).join('  ');
}

export function describeComparison(title, result) {
  const lines = Object.entries(result.servers ?? {}).map(
    ([name, figures]) => `    ${name.padEnd(10)} ${describeFigures(figures)}`,
  );
  return [`${title}: ${describeRatio(result)}`, ...lines].join('\n');
}

/** For figures that noise does not move: runs each part once on a fresh server of each kind. */
export async function measureEach({ kinds, match, report }, parts) {
  for (const [title, measure] of Object.entries(parts).filter(([name]) => match.test(name))) {
    const servers = {};
    for (const kind of kinds) servers[kind.name] = await withServers([kind], [], ([server]) => measure(server));
    const describe = (figures) =>
      Object.entries(figures)
        .map(([name, value]) => `${name}: ${value}`)
        .join('; ');
    const lines = Object.entries(servers).map(([name, figures]) => `    ${name.padEnd(10)} ${describe(figures)}`);
    report({ title, servers }, [title, ...lines].join('\n'));
  }
}
