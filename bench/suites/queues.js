// Jobs a second through an unmodified BullMQ: added in bulk, then processed.
import { Queue, Worker } from 'bullmq';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const JOB_COUNT = 4000;
const BULK = 200;
/** V8 is still compiling the scripts and their commands during these. */
const WARM_UP_RUNS = 5;

async function runJobs(server) {
  const connection = { host: '127.0.0.1', port: server.port };
  const queue = new Queue('bench', { connection });
  const jobs = Array.from({ length: BULK }, (_, index) => ({
    name: 'job',
    data: { index },
    opts: { removeOnComplete: true },
  }));
  const [startedMs, cpuBefore] = [performance.now(), server.cpuSeconds];
  for (let added = 0; added < JOB_COUNT; added += BULK) await queue.addBulk(jobs);
  const worker = new Worker('bench', async () => {}, { connection, concurrency: 50 });
  let completed = 0;
  await new Promise((resolve) => worker.on('completed', () => ++completed === JOB_COUNT && resolve()));
  const figures = {
    rate: (JOB_COUNT * 1000) / (performance.now() - startedMs),
    cpuMicroseconds: ((server.cpuSeconds - cpuBefore) * 1e6) / JOB_COUNT,
  };
  await Promise.all([worker.close(), queue.close()]);
  return figures;
}

export function bullmq({ kinds, rounds, report }) {
  return withServers(kinds, [], async (servers) => {
    const first = { title: `BullMQ, the first ${WARM_UP_RUNS * JOB_COUNT} jobs` };
    Object.assign(first, await compareInRounds(servers, WARM_UP_RUNS, runJobs));
    report(first, describeComparison(first.title, first));
    const later = { title: 'BullMQ jobs', least: 1, ...(await compareInRounds(servers, rounds, runJobs)) };
    report(later, describeComparison(later.title, later));
  });
}
