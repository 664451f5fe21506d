// The report: one HTML page with no script and nothing to fetch.
import { hasTarget, meetsTarget } from '../lib/targets.js';
import { GOAL_P99_MS } from '../suites/latency.js';
import { DIMENSIONS, latencyPlot, stagesPlot, sweepPlot, targetsPlot, techniquesPlot } from './plots.js';

const STYLE = `body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; max-width: 880px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #d1d9e0 }
pre { font-size: 12px; background: #f6f8fa; padding: 1em; overflow-x: auto }
summary { cursor: pointer; color: #0969da }
svg { margin: 0.5em 0 }`;

const SWEEP_NOTES = {
  pipeline: '50 clients.',
  clients: 'Pipeline 16.',
  valueBytes: '50 clients, no pipeline. Large values have fewer keys, so that they take at most 256 MB.',
  threads: `50 clients, pipeline 16. With two threads or more, every connection is on an I/O thread
    (<code>io-core-clients 0</code>). The server that stores nothing always has one thread.`,
};

const escapeHtml = (text) => String(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const printed = (results) => `<pre>${escapeHtml(results.map(({ text }) => text).join('\n'))}</pre>`;
const figures = (results) => `<details><summary>The figures</summary>${printed(results)}</details>`;

export const pointsAlong = (results, dimension) => results.filter(({ point }) => point?.dimension === dimension);

function describeRun({ date, machine, commandLine, versions }) {
  const programs = Object.entries(versions).map(([name, version]) => `${name} ${version}`);
  const facts = `${machine.cpu}, ${machine.cores} cores, Node ${machine.node}; ${programs.join(', ')}; ${date}`;
  return `<p><code>${escapeHtml(commandLine)}</code><br>${escapeHtml(facts)}</p>`;
}

const targets = (results) => `<h2>Targets: ${results.filter(meetsTarget).length} of ${results.length} met</h2>
<p>A large dot is the median of the rounds, which are the small dots. The bar is the target.</p>
${targetsPlot(results)}${figures(results)}`;

function sweep(results) {
  const sections = Object.entries(DIMENSIONS).map(([dimension, { label }]) => {
    const points = pointsAlong(results, dimension);
    if (points.length === 0) return '';
    const plots = ['rate', 'cpuMicroseconds'].map((figure) => sweepPlot(points, dimension, figure));
    return `<h3>By ${label}</h3><p>${SWEEP_NOTES[dimension]}</p>${plots.join('')}${figures(points)}`;
  });
  return `<h2>Sweep</h2>
<p>A line is the median of the rounds, and a band their range. “No store” is a Node server on one thread that finds where
each request ends and sends a ready-made reply of the right size. Where a server comes near it, the limit is the load
generator, the kernel or Node's sockets.</p>${sections.join('\n')}`;
}

const techniques = (results) => `<h2>Techniques</h2>
<p>redthread with one setting changed. The further a dot lies to the left, the more that technique is worth.</p>
${results.map((result) => `<h3>${escapeHtml(result.title)}</h3>${techniquesPlot(result)}`).join('\n')}${figures(results)}`;

function curve(result) {
  const rates = Object.entries(result.sustained).map(
    ([name, rate]) => `${name} ${rate > 0 ? Math.round(rate).toLocaleString('en') : 'none'}`,
  );
  return `<h3>${escapeHtml(result.title)}</h3>${latencyPlot(result)}
<p>The highest of these rates with a p99 within ${GOAL_P99_MS} ms: ${escapeHtml(rates.join('; '))}.</p>${figures([result])}`;
}

const latency = (results) => `<h2>Latency against throughput</h2>
<p>Requests are sent when they are due, whether or not the earlier ones have been answered. A dot is the median of the
rounds. At a hollow one the load generator sent late, so the figure is an upper bound.</p>${results.map(curve).join('\n')}`;

const stages = (results) => `<h2>Stages</h2>
<p>Where a sampled read and its replies spent their time in redthread. Strong colours are work, and pale ones are waits.
Each bar has a timeline file beside this page, for Perfetto.</p>${stagesPlot(results)}${figures(results)}`;

/** A result goes to the first section that takes it. */
const SECTIONS = [
  [hasTarget, targets],
  [({ point }) => point, sweep],
  [({ steps }) => steps, latency],
  [(result) => result.stages, stages],
  [({ ratios }) => ratios, techniques],
  [() => true, (results) => `<h2>Other results</h2>${printed(results)}`],
];

export function renderPage(runs) {
  const results = runs.flatMap((run) => run.results);
  const sections = SECTIONS.map((section) => {
    const own = results.filter((result) => SECTIONS.find(([takes]) => takes(result)) === section);
    return own.length === 0 ? '' : section[1](own);
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>redthread benchmarks</title>
<style>${STYLE}</style>
<h1>redthread benchmarks</h1>
${[...runs.map(describeRun), ...sections].join('\n')}
</html>
`;
}
