// A load generator for any Redis server. See docs/benchmarks.md.
import { fail, parseCommandLine, refuse, text } from '../lib/options.js';
import { LOAD_OPTIONS, LOAD_USAGE, readPlan } from './options.js';
import { runAndPrint } from './session.js';
import { parseTarget } from './target.js';

const USAGE = `Usage: npm run load -- --url URL [options]

Puts load on a running server, and gives the rate and the latencies. The presets write keys that start with load:

  --url URL            redis://user:password@host:port/db, rediss://... or the path of a Unix socket
  --json FILE          also write the figures, the histogram and the server's settings there

${LOAD_USAGE}`;

const { values } = parseCommandLine(USAGE, {
  ...LOAD_OPTIONS,
  options: { ...LOAD_OPTIONS.options, url: text(), json: text() },
});
if (!values.url) refuse('--url must name the server');
try {
  await runAndPrint({ ...readPlan(values), target: parseTarget(values.url) }, values);
} catch (error) {
  fail(error);
}
