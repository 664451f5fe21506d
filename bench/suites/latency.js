// Latency against throughput, under the open-loop generator: at rising rates, or at rising speeds of a trace.
import { refuse } from '../lib/options.js';
import { compareInRounds, mediansOf } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { withGenerator } from '../load/generator.js';
import { localTarget } from '../load/target.js';
import { planReplay } from '../trace/plan.js';

const CONNECTION_COUNT = 50;
const DEPTHS = [1, 16];
/** The rates that are offered, as shares of what the fastest server reaches in a closed loop. */
const LOAD_SHARES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1];
const SPEEDS = [1, 2, 4, 8, 16, 32, 64];
export const GOAL_P99_MS = 1;
/** A server that answers less of what is offered has fallen behind. */
const KEPT_UP_SHARE = 0.95;

function contenders([ours, ...peers]) {
  const given = (name, ...args) => ({ ...ours, name, command: [...ours.command, ...args] });
  return [ours, given('all on workers', '--io-core-clients', 0), given('no workers', '--io-threads', 1), ...peers];
}

export async function measureLoad(generator, server, plan) {
  const {
    rate,
    requests,
    errors,
    latencyMs,
    generator: own,
  } = await generator.run({ ...plan, target: localTarget(server) });
  const { p50: p50Ms, p99: p99Ms, p999: p999Ms } = latencyMs;
  return { rate, requests, errors, p50Ms, p99Ms, p999Ms, generatorLimits: Number(own.isLimit) };
}

/** The highest rate at which the server kept up, and its p99 was within the goal. */
function sustainedRate(steps, name) {
  const met = steps.filter(
    ({ offered, servers }) => servers[name].rate >= offered * KEPT_UP_SHARE && servers[name].p99Ms <= GOAL_P99_MS,
  );
  return Math.max(0, ...met.map(({ offered }) => offered));
}

function describe({ title, steps, sustained }) {
  const names = Object.keys(sustained);
  const row = (first, cells) => `    ${first.padStart(18)}${cells.map((cell) => cell.padStart(18)).join('')}`;
  const whole = (number) => Math.round(number).toLocaleString('en');
  const cell = ({ p50Ms, p99Ms, generatorLimits }) =>
    `${p50Ms.toFixed(2)} / ${p99Ms.toFixed(2)}${generatorLimits >= 0.5 ? '*' : ' '}`;
  const errors = Math.max(...steps.flatMap(({ servers }) => names.map((name) => servers[name].errors)));
  return [
    `${title}: p50 / p99 in ms. At a *, the generator was itself a limit`,
    row('requests a second', names),
    ...steps.map(({ offered, servers }) =>
      row(
        whole(offered),
        names.map((name) => cell(servers[name])),
      ),
    ),
    row(
      `most at ${GOAL_P99_MS} ms`,
      names.map((name) => (sustained[name] > 0 ? whole(sustained[name]) : 'none')),
    ),
    ...(errors > 0 ? [`    A run had up to ${whole(errors)} error replies`] : []),
  ].join('\n');
}

/**
 * Each round takes one step after another, so that a slow spell of the machine does not fall on one step's every round.
 * The first ends where no server keeps up. `measure(server, level)` runs the load.
 */
async function climb(context, title, servers, levels, offeredAt, measure) {
  const steps = [];
  for (let round = 0; round < context.rounds; round++) {
    const order = servers.map((_, index) => servers[(index + round) % servers.length]);
    for (const [index, level] of levels.slice(0, round === 0 ? undefined : steps.length).entries()) {
      const { servers: figures, threads } = await compareInRounds(order, 1, (server) => measure(server, level));
      steps[index] ??= { offered: offeredAt(level, figures[servers[0].name]), rounds: [] };
      steps[index].rounds.push(figures);
      steps[index].threads = threads;
      if (round === 0 && Object.values(figures).every(({ rate }) => rate < steps[index].offered * KEPT_UP_SHARE)) break;
    }
  }
  for (const step of steps) {
    step.servers = Object.fromEntries(
      servers.map(({ name }) => [name, mediansOf(step.rounds.map((figures) => figures[name]))]),
    );
  }
  const sustained = Object.fromEntries(servers.map(({ name }) => [name, sustainedRate(steps, name)]));
  const result = { title, steps, sustained };
  context.report(result, describe(result));
}

export async function latency(context) {
  const { mix, seconds, match } = context;
  const titleOf = (depth) =>
    `${mix.preset ?? 'the given commands'}, ${depth === 1 ? 'no pipeline' : `pipeline ${depth}`}`;
  const depths = DEPTHS.filter((depth) => match.test(titleOf(depth)));
  if (depths.length === 0) return;
  await withGenerator(context.threadCount, (generator) =>
    withServers(contenders(context.kinds), [], async (servers) => {
      if (mix.fill) for (const server of servers) await generator.fill(localTarget(server), mix);
      for (const depth of depths) {
        const plan = { mix, seconds, depth, connectionCount: CONNECTION_COUNT, arrivals: 'poisson' };
        const closed = await compareInRounds(servers, 1, (server) =>
          measureLoad(generator, server, { ...plan, mode: 'closed' }),
        );
        const most = Math.max(...Object.values(closed.servers).map(({ rate }) => rate));
        const rates = context.rates ?? LOAD_SHARES.map((share) => Number((most * share).toPrecision(2)));
        await climb(
          context,
          titleOf(depth),
          servers,
          rates,
          (rate) => rate,
          (server, rate) => measureLoad(generator, server, { ...plan, mode: 'open', rate }),
        );
      }
    }),
  );
}

export async function trace(context) {
  const { tracePath, match } = context;
  if (!tracePath) refuse('The suite trace needs --trace FILE');
  const title = `the trace ${tracePath}`;
  if (!match.test(title)) return;
  const plan = planReplay(tracePath, 1);
  await withGenerator(context.threadCount, (generator) =>
    withServers(contenders(context.kinds), [], (servers) =>
      climb(
        context,
        title,
        servers,
        context.speeds ?? SPEEDS,
        (speed, { requests }) => (requests * speed) / plan.seconds,
        async (server, speed) => {
          await server.client.flushall('SYNC');
          return measureLoad(generator, server, {
            ...plan,
            trace: { path: tracePath, speed },
            seconds: plan.seconds / speed,
          });
        },
      ),
    ),
  );
}
