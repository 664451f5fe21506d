// The plots, as SVG that stands alone. Drawn by Observable Plot in a DOM without a browser.
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { meetsTarget } from '../lib/targets.js';
import { describeSize } from '../lib/workloads.js';
import { GOAL_P99_MS } from '../suites/latency.js';

const WIDTH = 880;
const ROW_HEIGHT = 20;
const LEGEND_SPACING = 120;
const COLORS = {
  redthread: '#d1242f',
  'all on workers': '#8250df',
  'no workers': '#1a7f37',
  Redis: '#0969da',
  Valkey: '#9a6700',
  'no store': '#818b98',
};
const [MET, MISSED] = ['#1a7f37', '#d1242f'];
const RATIO_TICKS = [0.125, 0.25, 0.5, 0.7, 1, 1.4, 2, 4, 8];

export const DIMENSIONS = {
  pipeline: { label: 'pipeline depth', format: String },
  clients: { label: 'clients', format: (count) => count.toLocaleString('en') },
  valueBytes: { label: 'value size', format: describeSize, isWide: true },
  threads: { label: 'io-threads', format: String },
};
const FIGURE_LABELS = { rate: 'requests a second', cpuMicroseconds: "µs of the server's CPU time a request" };

function draw(options) {
  const { document } = parseHTML('<!doctype html><html><body></body></html>');
  const svg = Plot.plot({ document, width: WIDTH, ...options });
  svg.setAttribute('style', 'background: white; color: #1f2328; font-size: 12px');
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  return svg.outerHTML;
}

/** Plot's own legends are HTML, which an SVG file cannot hold. */
const legend = (names, facet) =>
  names.map((name, index) =>
    Plot.text([`● ${name}`], {
      fx: () => facet,
      frameAnchor: 'top-right',
      dx: (index + 1 - names.length) * LEGEND_SPACING,
      dy: -44,
      fill: COLORS[name],
      fontWeight: 'bold',
    }),
  );

/** One figure of each server along a dimension: the median as a line, and the range of the rounds as a band. */
export function sweepPlot(results, dimension, figure) {
  const { label, format, isWide } = DIMENSIONS[dimension];
  const rows = results.flatMap(({ point, servers, samples }) =>
    Object.entries(servers).map(([server, medians]) => {
      const rounds = samples[server].map((sample) => sample[figure]);
      return { ...point, server, median: medians[figure], low: Math.min(...rounds), high: Math.max(...rounds) };
    }),
  );
  const distinct = (field) => [...new Set(rows.map((row) => row[field]))];
  const isLog = isWide || figure !== 'rate';
  const shown = isLog ? rows.filter(({ low }) => low > 0) : rows;
  const place = { x: 'at', fx: 'command', z: 'server' };
  return draw({
    height: 340,
    marginTop: 50,
    marginLeft: 50,
    marginBottom: 42,
    x: { type: 'point', label, tickFormat: format, padding: 0.3 },
    y: {
      type: isLog ? 'log' : 'linear',
      zero: !isLog,
      label: FIGURE_LABELS[figure],
      grid: true,
      ticks: 6,
      tickFormat: figure === 'rate' ? '~s' : ',~r',
    },
    fx: { label: null, padding: 0.06 },
    color: { domain: Object.keys(COLORS), range: Object.values(COLORS) },
    marks: [
      Plot.frame({ stroke: '#d1d9e0' }),
      Plot.areaY(shown, { ...place, y1: 'low', y2: 'high', fill: 'server', fillOpacity: 0.18 }),
      Plot.line(shown, { ...place, y: 'median', stroke: 'server', strokeWidth: 2, marker: 'circle' }),
      legend(distinct('server'), distinct('command').at(-1)),
    ],
  });
}

/** Each server's p50 and p99 against the rate that it reached. A hollow dot is one at which the generator was a limit. */
export function latencyPlot({ steps }) {
  const rows = steps.flatMap(({ servers }) =>
    Object.entries(servers).flatMap(([server, { rate, p50Ms, p99Ms, generatorLimits }]) =>
      Object.entries({ p50: p50Ms, p99: p99Ms }).map(([share, timeMs]) => ({
        server,
        rate,
        share,
        timeMs,
        isTrue: generatorLimits < 0.5,
      })),
    ),
  );
  const place = { x: 'rate', y: 'timeMs', fx: 'share', stroke: 'server' };
  return draw({
    height: 380,
    marginTop: 50,
    marginLeft: 50,
    marginBottom: 42,
    x: { label: 'requests a second', zero: true, tickFormat: '~s', ticks: 6, insetRight: 10 },
    y: { type: 'log', label: 'ms from when a request was due', grid: true, ticks: 6, tickFormat: ',~r', inset: 8 },
    fx: { label: null, padding: 0.06 },
    color: { domain: Object.keys(COLORS), range: Object.values(COLORS) },
    marks: [
      Plot.frame({ stroke: '#d1d9e0' }),
      Plot.ruleY([GOAL_P99_MS], { fx: () => 'p99', strokeDasharray: '4 4' }),
      Plot.line(rows, { ...place, strokeWidth: 2 }),
      Plot.dot(rows, { ...place, r: 3, fill: 'white' }),
      Plot.dot(
        rows.filter(({ isTrue }) => isTrue),
        { ...place, r: 3, fill: 'server' },
      ),
      legend(Object.keys(steps[0].servers), 'p99'),
    ],
  });
}

/** Waits are pale, and work is strong. */
const STAGE_COLORS = {
  read: '#0969da',
  parse: '#1a7f37',
  'request-ring': '#b6e3ff',
  'wake-up': '#fae17d',
  'core-wait': '#ffc1bc',
  execution: '#d1242f',
  'batch-wait': '#d1d9e0',
  aof: '#9a6700',
  'reply-ring': '#e3c6ff',
  encoding: '#1f2328',
  write: '#8250df',
};

/** Each stage's share of a request's mean time in the server. */
export function stagesPlot(results) {
  const rows = results.flatMap(({ title, stages }) =>
    Object.keys(STAGE_COLORS).map((stage) => ({ title, stage, time: stages[stage].mean_usec })),
  );
  const key = Object.entries(STAGE_COLORS).flatMap(([stage, fill], index) => {
    const place = { frameAnchor: 'top-left', dx: (index % 6) * 100, dy: Math.floor(index / 6) * 18 - 44 };
    return [
      Plot.text(['■'], { ...place, fill, fontSize: 15 }),
      Plot.text([stage], { ...place, dx: place.dx + 17, dy: place.dy + 2 }),
    ];
  });
  return draw({
    height: results.length * 30 + 95,
    marginTop: 50,
    marginLeft: 230,
    marginRight: 70,
    marginBottom: 42,
    x: { label: 'share of the mean time in the server', tickFormat: '%' },
    y: { domain: results.map(({ title }) => title), label: null, tickSize: 0 },
    color: { domain: Object.keys(STAGE_COLORS), range: Object.values(STAGE_COLORS) },
    marks: [
      Plot.barX(rows, { x: 'time', y: 'title', fill: 'stage', offset: 'normalize' }),
      Plot.text(results, {
        y: 'title',
        text: ({ stages }) => `${stages.total.mean_usec.toFixed(0)} µs`,
        frameAnchor: 'right',
        dx: 60,
      }),
      key,
    ],
  });
}

function ratioPlot(rows, axisLabel, marks) {
  const labels = rows.map(({ label }) => label);
  const ratios = [1, ...rows.map(({ ratio }) => ratio)];
  const ticks = RATIO_TICKS.filter((tick) => tick > Math.min(...ratios) / 1.5 && tick < Math.max(...ratios) * 1.5);
  return draw({
    height: labels.length * ROW_HEIGHT + 50,
    marginLeft: 370,
    marginRight: 50,
    x: { type: 'log', inset: 20 },
    y: { type: 'band', domain: labels, label: null, grid: true, tickSize: 0 },
    marginTop: 44,
    marks: [
      Plot.axisX(ticks, { anchor: 'top', label: axisLabel, text: (ratio) => `${ratio}×` }),
      Plot.gridX(ticks),
      Plot.ruleX([1]),
      ...marks,
      Plot.text(rows, { y: 'label', text: ({ ratio }) => `${ratio.toFixed(2)}×`, frameAnchor: 'right', dx: 44 }),
    ],
  });
}

function roundRatios(label, ours, theirs) {
  return ours.map(({ rate }, round) => ({ label, ratio: rate / theirs[round].rate }));
}

export function targetsPlot(results) {
  const rounds = results
    .filter(({ least }) => least)
    .flatMap(({ title, samples, peer }) => roundRatios(title, samples.redthread, samples[peer]));
  const rows = results.map((result) => ({ ...result, label: result.title + (result.most ? ' (less is better)' : '') }));
  return ratioPlot(rows, 'ratio to the better peer', [
    Plot.tickX(rows, { x: ({ least, most }) => least ?? most, y: 'label', strokeWidth: 2.5 }),
    Plot.dot(rounds, { x: 'ratio', y: 'label', r: 2, fill: '#818b98' }),
    Plot.dot(rows, { x: 'ratio', y: 'label', r: 5, fill: (row) => (meetsTarget(row) ? MET : MISSED) }),
  ]);
}

export function techniquesPlot({ ratios, samples }) {
  const [base] = Object.values(samples);
  const rows = Object.entries(ratios).map(([label, ratio]) => ({ label, ratio }));
  const rounds = rows.flatMap(({ label }) => roundRatios(label, samples[label], base));
  return ratioPlot(rows, 'ratio to the default settings', [
    Plot.dot(rounds, { x: 'ratio', y: 'label', r: 2, fill: '#818b98' }),
    Plot.dot(rows, { x: 'ratio', y: 'label', r: 5, fill: COLORS.Redis }),
  ]);
}
