// Where a request's time in redthread goes, from the server's own samples, beside the latency that its client saw.
import { describeFigures } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { withGenerator } from '../load/generator.js';
import { localTarget } from '../load/target.js';
import { measureLoad } from './latency.js';

const SAMPLE_INTERVAL = 10;
const PLACEMENTS = { 'on the core': ['--io-threads', 1], 'on a worker': ['--io-core-clients', 0] };
const USUAL_RATES = [20_000];

const toObject = (flat, convert) =>
  Object.fromEntries(flat.flatMap((name, at) => (at % 2 ? [] : [[name, convert(flat[at + 1])]])));
const toFigure = (value) => (Array.isArray(value) ? toObject(value, Number) : Number(value));

function loadsOf({ rates = USUAL_RATES }) {
  const open = { mode: 'open', arrivals: 'poisson', connectionCount: 50, depth: 1 };
  return [
    ['one client', { mode: 'closed', connectionCount: 1, depth: 1 }],
    ...rates.map((rate) => [`${rate.toLocaleString('en')} a second`, { ...open, rate }]),
    ['50 clients, pipeline 16', { mode: 'closed', connectionCount: 50, depth: 16 }],
  ];
}

function describe({ title, client, stages }) {
  const columns = ['mean_usec', 'p50_usec', 'p99_usec'];
  const row = (name, cells) => `    ${name.padEnd(14)}${cells.map((cell) => cell.padStart(10)).join('')}`;
  return [
    `${title}: ${describeFigures(client).trim()}; ${stages.total.samples} samples`,
    row('µs', ['mean', 'p50', 'p99']),
    ...Object.entries(stages).map(([name, figures]) =>
      row(
        name,
        columns.map((column) => figures[column].toFixed(1)),
      ),
    ),
  ].join('\n');
}

async function measureRound(generator, server, plan) {
  await server.client.config('RESETSTAT');
  const client = await measureLoad(generator, server, plan);
  const stages = toObject(await server.client.call('LATENCY', 'STAGES'), (fields) => toObject(fields, toFigure));
  if (!stages.total) throw new Error('The load was too short to give a sample');
  return { client, stages, threads: await server.threads(), timeline: await server.client.call('LATENCY', 'TIMELINE') };
}

export async function stages(context) {
  const { mix, seconds, rounds, match, kinds } = context;
  for (const [placement, args] of Object.entries(PLACEMENTS)) {
    const loads = loadsOf(context)
      .map(([name, plan]) => [`${name}, ${placement}`, { ...plan, mix, seconds }])
      .filter(([title]) => match.test(title));
    if (loads.length === 0) continue;
    await withGenerator(context.threadCount, (generator) =>
      withServers([kinds[0]], [...args, '--latency-stage-sampling', SAMPLE_INTERVAL], async ([server]) => {
        if (mix.fill) await generator.fill(localTarget(server), mix);
        for (const [title, plan] of loads) {
          const all = [];
          while (all.length < rounds) all.push(await measureRound(generator, server, plan));
          // One whole round is kept, so that its stages add up.
          const { timeline, ...middle } = all.toSorted((a, b) => a.stages.total.mean_usec - b.stages.total.mean_usec)[
            rounds >> 1
          ];
          context.save(`timeline-${title.replaceAll(',', '').replaceAll(' ', '-')}.json`, timeline);
          context.report({ title, ...middle }, describe({ title, ...middle }));
        }
      }),
    );
  }
}
