import { refuse } from '../lib/options.js';
import { scripts, TARGET_LISTS } from '../lib/workloads.js';

/** The first workload of the benchmarks whose title matches. */
export function findWorkload(settings, match) {
  const workloads = [...TARGET_LISTS, scripts].flatMap((list) => list(settings));
  const titles = workloads.map(({ title }) => `  ${title}`).join('\n');
  return workloads.find(({ title }) => match.test(title)) ?? refuse(`No title matches ${match.source}:\n${titles}`);
}
