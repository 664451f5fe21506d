import type { Config } from '../../config/config.ts';
import { ARENA_CEILING_BYTES } from '../../core/memory/ceiling.ts';
import { type Findings, showSize } from '../findings.ts';
import type { Inspection } from './inspection.ts';

/** The estimate can be off by about this much, and data grows. */
const TIGHT_SHARE = 0.85;

/** The memory of the machine that redthread is to run on. */
export interface Room {
  readonly systemBytes: number;
  /** How much of that the data may take. */
  readonly ceilingBytes: number;
}

function inspectCeiling(findings: Findings, dataBytes: number, { systemBytes, ceilingBytes }: Room): void {
  if (dataBytes <= ceilingBytes * TIGHT_SHARE) return;
  const problem = `The data would take about ${showSize(dataBytes)}, and with ${showSize(systemBytes)} of memory redthread holds ${showSize(ceilingBytes)}.`;
  const remedy =
    ceilingBytes < ARENA_CEILING_BYTES
      ? 'Give it more memory, or delete data. To check for another machine, use --memory.'
      : 'No one server holds more. Spread the data over a cluster.';
  (dataBytes > ceilingBytes ? findings.obstacles : findings.notes).push({
    area: 'memory',
    subject: 'memory',
    problem,
    remedy,
  });
}

/** `config` is the one that redthread would run with. */
export function inspectMemory({ findings }: Inspection, dataBytes: number, room: Room, config: Config): void {
  inspectCeiling(findings, dataBytes, room);
  const maxBytes = config.get('maxmemory');
  const about = { area: 'memory', subject: 'maxmemory' } as const;
  if (maxBytes > room.ceilingBytes) {
    const problem = `maxmemory is ${showSize(maxBytes)}, but redthread would hold no more than ${showSize(room.ceilingBytes)}.`;
    findings.notes.push({ ...about, problem, remedy: 'Give it more memory if the data is to grow that far.' });
  } else if (maxBytes > 0 && dataBytes > maxBytes) {
    const evicts = config.get('maxmemory-policy') !== 'noeviction';
    const problem = `The data would take about ${showSize(dataBytes)}, which is over the maxmemory of ${showSize(maxBytes)}, so ${evicts ? 'keys would be evicted' : 'writes would be refused'}.`;
    (evicts ? findings.notes : findings.obstacles).push({ ...about, problem, remedy: 'Raise maxmemory.' });
  }
}

export function inspectDatabases({ server, findings }: Inspection, config: Config): void {
  const databaseCount = config.get('cluster-enabled') ? 1 : config.get('databases');
  const highest = [...server.keyCounts.keys()].at(-1) ?? 0;
  if (highest < databaseCount) return;
  findings.obstacles.push({
    area: 'directives',
    subject: 'databases',
    problem: `Database ${highest} has keys, but redthread's last would be ${databaseCount - 1}.`,
    remedy: config.get('cluster-enabled') ? 'Move them to database 0.' : `Set databases to ${highest + 1} or more.`,
  });
}
