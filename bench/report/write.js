import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installPlotter } from '../lib/tools.js';

/** Writes report.html for these runs, and the first plot of some suites as a picture of its own. */
export async function writeReport(folder, runs) {
  installPlotter();
  const [{ pointsAlong, renderPage }, plots] = await Promise.all([import('./page.js'), import('./plots.js')]);
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    console.log(`Wrote ${join(folder, name)}`);
  };
  write('report.html', renderPage(runs));
  const results = runs.flatMap((run) => run.results);
  const points = pointsAlong(results, 'pipeline');
  if (points.length > 0) write('pipeline.svg', `${plots.sweepPlot(points, 'pipeline', 'rate')}\n`);
  const staged = results.filter(({ stages }) => stages);
  if (staged.length > 0) write('stages.svg', `${plots.stagesPlot(staged)}\n`);
  const pictures = { latency: plots.latencyPlot, trace: plots.latencyPlot, techniques: plots.techniquesPlot };
  for (const [suite, plot] of Object.entries(pictures)) {
    const result = results.find((other) => other.suite === suite);
    if (result) write(`${suite}.svg`, `${plot(result)}\n`);
  }
}
