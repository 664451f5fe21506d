/** The thread that talks to the targets of MIGRATE, and keeps their connections for a while. */
import { workerData } from 'node:worker_threads';
import { Gauge, isSuccess, type Migration, type MigrationThreadData, type Outcome, PULSE_MS } from './migration.ts';
import { TargetLink } from './target-link.ts';

const MAX_CACHED_LINKS = 64;
const IDLE_MS = 10_000;

const { port: core, gauges }: MigrationThreadData = workerData;
/** By address, with the least recently used first. */
const links = new Map<string, TargetLink>();

function publishCount(): void {
  Atomics.store(gauges, Gauge.CachedSockets, links.size);
}

function pulse(): void {
  Atomics.add(gauges, Gauge.Pulse, 1);
  Atomics.notify(gauges, Gauge.Pulse);
}

/** Undefined for an address that Node refuses outright, such as a name with a NUL in it. */
function connect(address: string, migration: Migration): TargetLink | undefined {
  try {
    const link: TargetLink = new TargetLink(migration, () => {
      if (links.get(address) === link) links.delete(address);
      publishCount();
    });
    return link;
  } catch {
    return undefined;
  }
}

function keep(address: string, link: TargetLink): void {
  link.timeoutMs = IDLE_MS;
  links.set(address, link);
  if (links.size <= MAX_CACHED_LINKS) return;
  const [[oldestAddress, oldest]] = links;
  links.delete(oldestAddress);
  oldest.close();
}

async function attempt(link: TargetLink, { timeoutMs, login, select, restores }: Migration): Promise<Outcome> {
  link.timeoutMs = timeoutMs;
  const isSelected = link.selection !== undefined && Buffer.compare(link.selection, select.bytes) === 0;
  for (const step of [login, isSelected ? undefined : select]) {
    if (step === undefined) continue;
    const [line] = await link.exchange(step);
    if (line === undefined) return { replies: [], failure: link.failure };
    if (!isSuccess(line)) return { replies: [], refusal: line };
  }
  link.selection = select.bytes;
  const replies = await link.exchange(restores);
  return replies.length === restores.count ? { replies } : { replies, failure: link.failure };
}

async function migrate(migration: Migration): Promise<Outcome> {
  const address = `${migration.linkOptions.tls ? 'tls' : 'tcp'}://${migration.host}:${migration.port}`;
  const cached = links.get(address);
  links.delete(address);
  const link = cached ?? connect(address, migration);
  if (link === undefined) return { replies: [], failure: 'connecting' };
  const outcome = await attempt(link, migration);
  if (!link.isClosed) keep(address, link);
  // The target may have closed a cached connection just now, which is no reason to fail.
  const wasStale = cached && outcome.failure && outcome.replies.length === 0 && !link.hasTimedOut;
  return wasStale ? migrate(migration) : outcome;
}

core.on('message', async (migration: Migration) => {
  const timer = setInterval(pulse, PULSE_MS);
  const outcome = await migrate(migration);
  clearInterval(timer);
  publishCount();
  core.postMessage(outcome);
  pulse();
});
