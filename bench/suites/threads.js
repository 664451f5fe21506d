// What the I/O workers gain, whether connections find the right thread, and what a request costs in CPU time.
import { once } from 'node:events';
import { connect } from 'node:net';
import { nullKind } from '../lib/null-kind.js';
import { compareInRounds, describeComparison, medianRatio } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { compareWorkload, prepareWorkload } from '../lib/workload.js';
import { stock } from '../lib/workloads.js';
import { withGenerator } from '../load/generator.js';
import { localTarget } from '../load/target.js';

const REPLAYED_DEPTH = 256;
/** The server takes the first half second or so to place its connections. */
const LEAST_REPLAYED_SECONDS = 3;
const IDLE_COUNT = 200;

const given = (kind, name, ...args) => ({ ...kind, name, command: [...kind.command, ...args] });
const coreOnly = (ours) => given(ours, 'core only', '--io-threads', 1);
const workersOnly = (ours) => given(ours, 'on workers', '--io-core-clients', 0);

function report(context, result) {
  context.report(result, describeComparison(result.title, result));
}

async function replayOn(generator, server, plan) {
  const cpuBefore = server.cpuSeconds;
  const { rate, requests, firstError, generator: own } = await generator.run({ ...plan, target: localTarget(server) });
  if (firstError) throw new Error(`${server.name}: ${firstError}`);
  const cpuMicroseconds = ((server.cpuSeconds - cpuBefore) * 1e6) / requests;
  return { rate, cpuMicroseconds, loadMicroseconds: own.cpuMicroseconds };
}

/** Valkey's I/O thread can go on spinning when its load has ended, and would take the CPU that a worker needs. */
async function withOthersStopped(servers, measured, run) {
  const others = servers.filter((server) => server !== measured);
  for (const { child } of others) child.kill('SIGSTOP');
  try {
    return await run();
  } finally {
    for (const { child } of others) child.kill('SIGCONT');
  }
}

export async function replay(context) {
  const { kinds, keyCount, valueBytes, rounds, seconds } = context;
  const title = `GET, replayed pipelines of ${REPLAYED_DEPTH}`;
  if (!context.match.test(title)) return;
  const [ours, , valkey] = kinds;
  // With I/O threads, Valkey can hang in the warm-up, which it does not need.
  const rivals = [coreOnly(ours), { ...given(valkey, 'Valkey, io-threads 2', '--io-threads', 2), cold: true }];
  await withServers([ours, ...rivals], [], async (servers) => {
    await prepareWorkload(context, servers, { args: [] });
    const mix = { commands: ['GET key:{key}'], keyCount, zipf: 0, valueBytes: String(valueBytes) };
    const plan = {
      mode: 'replay',
      mix,
      connectionCount: 50,
      depth: REPLAYED_DEPTH,
      seconds: Math.max(seconds, LEAST_REPLAYED_SECONDS),
    };
    const result = await withGenerator(1, (generator) =>
      compareInRounds(servers, rounds, (server) =>
        withOthersStopped(servers, server, () => replayOn(generator, server, plan)),
      ),
    );
    for (const [index, least] of [1.25, 1.5].entries()) {
      const peer = rivals[index].name;
      const ratio = medianRatio(result.samples[ours.name], result.samples[peer]);
      report(context, { ...result, title: `${title}, over ${peer}`, least, peer, ratio });
    }
  });
}

async function withIdleConnections(server, _count, run) {
  const sockets = Array.from({ length: IDLE_COUNT }, () => connect(server.port, '127.0.0.1'));
  await Promise.all(sockets.map((socket) => socket.write('PING\r\n') && once(socket, 'data')));
  try {
    return await run();
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

/** Runs the workloads that match on these kinds. `describe` turns a comparison into the results to report. */
async function compareAll(context, kinds, workloads, describe) {
  const chosen = workloads.filter(({ title }) => context.match.test(title));
  if (chosen.length === 0) return;
  await withServers(kinds, [], async (servers) => {
    for (const workload of chosen) {
      for (const result of describe(workload, await compareWorkload(context, servers, workload)))
        report(context, result);
    }
  });
}

export async function placement(context) {
  const [ours, redis] = context.kinds;
  const title = `GET, one client after ${IDLE_COUNT} idle ones`;
  const lone = { ...stock('get', { clients: 1 }), title, around: withIdleConnections };
  await compareAll(context, [ours, redis], [lone], (_, result) => [{ ...result, title, least: 0.85 }]);

  const shapes = [
    { clients: 1 },
    {},
    { pipeline: 16 },
    { pipeline: 64 },
    { clients: 1000 },
    { clients: 1000, pipeline: 16 },
  ];
  const workloads = shapes.flatMap((shape) => ['get', 'set'].map((test) => stock(test, shape)));
  await compareAll(context, [ours, coreOnly(ours), workersOnly(ours)], workloads, (workload, result) => [
    { ...result, title: `${workload.title}, over the better placement`, least: 0.95 },
  ]);
}

export async function efficiency(context) {
  const [ours, ...peers] = context.kinds;
  const offloaded = workersOnly(ours);
  const workloads = [
    stock('get', { target: 0.95 }),
    stock('get', { pipeline: 16, target: 1.25, coreTarget: 2.7 }),
    stock('get', { pipeline: 64, target: 1.55, coreTarget: 2.3 }),
    stock('set', { pipeline: 16, target: 1.4 }),
    stock('set', { pipeline: 64, target: 1.85 }),
  ];
  const ceiling = await nullKind();
  await compareAll(
    context,
    [ours, ...peers, offloaded, ceiling],
    workloads,
    ({ title, target, coreTarget }, result) => {
      const { servers, samples } = result;
      const [peer] = peers
        .map(({ name }) => name)
        .sort((a, b) => servers[a].cpuMicroseconds - servers[b].cpuMicroseconds);
      const gainOver = (ourSamples) => medianRatio(samples[peer], ourSamples, 'cpuMicroseconds');
      const whole = {
        ...result,
        title: `${title}, a CPU-second`,
        least: target,
        peer,
        ratio: gainOver(samples[ours.name]),
      };
      const most = { title: `${title}, a CPU-second with no store`, peer, ratio: gainOver(samples[ceiling.name]) };
      if (!coreTarget) return [whole, most];
      const ratio = gainOver(
        samples[offloaded.name].map(({ coreMicroseconds }) => ({ cpuMicroseconds: coreMicroseconds })),
      );
      return [
        whole,
        most,
        { title: `${title}, a second of the core thread, with workers`, least: coreTarget, peer, ratio },
      ];
    },
  );
}
