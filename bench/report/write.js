import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installPlotter } from '../lib/tools.js';

/** Writes report.html for these runs, and pipeline.svg if they swept the pipeline's depth. */
export async function writeReport(folder, runs) {
  installPlotter();
  const [{ pointsAlong, renderPage }, { sweepPlot }] = await Promise.all([import('./page.js'), import('./plots.js')]);
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    console.log(`Wrote ${join(folder, name)}`);
  };
  write('report.html', renderPage(runs));
  const points = pointsAlong(
    runs.flatMap(({ results }) => results),
    'pipeline',
  );
  if (points.length > 0) write('pipeline.svg', `${sweepPlot(points, 'pipeline', 'rate')}\n`);
}
