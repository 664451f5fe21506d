// Requests a second under the stock redis-benchmark.
import { describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { compareWorkload } from '../lib/workload.js';
import * as workloads from '../lib/workloads.js';
import { keys } from './growth.js';

/** A suite that runs these lists of workloads on one set of servers. */
const suiteOf =
  (...lists) =>
  async (context) => {
    const chosen = lists.flatMap((list) => list(context)).filter(({ title }) => context.match.test(title));
    if (chosen.length === 0) return;
    await withServers(context.kinds, [], async (servers) => {
      for (const workload of chosen) {
        const { title, target, p99Target } = workload;
        const result = { title, least: target, ...(await compareWorkload(context, servers, workload)) };
        context.report(result, describeComparison(title, result));
        if (!p99Target) continue;
        const p99 = { title: `p99 of ${title}`, most: p99Target, ratio: result.p99Ratio, peer: result.peer };
        context.report(p99, describeComparison(p99.title, p99));
      }
    });
  };

export const strings = suiteOf(workloads.strings);
export const types = suiteOf(workloads.types);
export const clients = suiteOf(workloads.clients);
export const pubsub = suiteOf(workloads.pubsub);
export const ttls = suiteOf(workloads.ttls);
export const values = suiteOf(workloads.values);
export const reconnecting = suiteOf(workloads.reconnecting);
export const scripts = suiteOf(workloads.scripts);

export async function targets(context) {
  await suiteOf(...workloads.TARGET_LISTS)(context);
  await keys(context);
}
