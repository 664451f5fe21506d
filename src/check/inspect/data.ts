/** Whether redthread can load the data, and how much memory that would take, from loading a sample of it. */
import { showCount, showKey } from '../findings.ts';
import { Refusal } from '../remote/reply-parser.ts';
import { type KeyGroup, type SampledKey, takeCensus } from './census.ts';
import type { Inspection } from './inspection.ts';

/** DUMP holds the old server up while it runs, so no larger key is asked for. */
const MAX_DUMPED_BYTES = 1024 ** 2;
/** From this size on, what a key takes for its name and header no longer shows. */
const LARGE_KEY_BYTES = 64 * 1024;
const MAX_EXAMPLES = 3;
/** MEMORY USAGE leaves out a key's share of the tables of keys and of expiries. */
const TABLE_BYTES_PER_KEY = 12;

export interface DataSummary {
  readonly keyCount: number;
  /** The number of keys, by type. */
  readonly types: Record<string, number>;
  /** What `used_memory` would be on redthread. */
  readonly estimatedBytes: number;
}

const showPlace = ({ db, key }: SampledKey): string => `${showKey(key)}${db === 0 ? '' : ` in database ${db}`}`;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

/** Adds a finding unless there is one with the same subject: the sample has many keys with one fault. */
function addOnce(list: Inspection['findings']['notes'], subject: string, problem: string, remedy: string): void {
  if (!list.some((other) => other.subject === subject)) list.push({ area: 'types', subject, problem, remedy });
}

/** What the group's keys take on redthread, for each byte on the old server. Undefined if none could be tried. */
async function tryGroup(
  { server, model, findings }: Inspection,
  { type, sample }: KeyGroup,
): Promise<number | undefined> {
  const { connection } = server;
  let oldBytes = 0;
  let newBytes = 0;
  for (const db of new Set(sample.map((entry) => entry.db))) {
    await server.select(db);
    const entries = sample.filter((entry) => entry.db === db);
    const replies = await Promise.all(
      entries.map(({ key }) => Promise.all([connection.ask<string | null>('DUMP', key), connection.ask('PTTL', key)])),
    );
    for (const [at, [payload, ttlMs]] of replies.entries()) {
      const entry = entries[at];
      if (payload instanceof Refusal) {
        const remedy = 'No value was tried, so the types were checked by name, and their sizes taken as they are.';
        addOnce(findings.notes, 'DUMP', connection.explain('DUMP', payload).message, remedy);
      }
      if (typeof payload !== 'string') continue;
      const trial = model.load(entry.key, payload, Number(ttlMs) >= 0);
      if (trial instanceof Refusal) {
        const problem = `redthread cannot load the ${type} ${showPlace(entry)}, and perhaps others: ${trial.message}`;
        addOnce(
          findings.obstacles,
          type,
          problem,
          'Copy such keys with commands instead of a snapshot, or delete them.',
        );
        continue;
      }
      for (const warning of trial.warnings.map((line) => line.replace(/^RESTORE: /, ''))) {
        const problem = `The ${type} ${showPlace(entry)} would change, and perhaps others: ${warning}.`;
        addOnce(
          findings.obstacles,
          `${type}: ${warning}`,
          problem,
          'Stop using that feature, and make such keys anew.',
        );
      }
      oldBytes += entry.sizeBytes;
      newBytes += trial.sizeBytes;
    }
  }
  return oldBytes > 0 ? newBytes / oldBytes : undefined;
}

/** `groups` are those of one type, smallest first. */
async function measureType(inspection: Inspection, groups: readonly KeyGroup[]): Promise<number> {
  let sizeBytes = 0;
  let largeRatio = 1;
  for (const group of groups) {
    // Where the server does not tell sizes, any key may be huge.
    const mayBeDumped = group.maxKeyBytes > 0 && group.maxKeyBytes <= MAX_DUMPED_BYTES;
    const ratio = (mayBeDumped ? await tryGroup(inspection, group) : undefined) ?? largeRatio;
    if (group.maxKeyBytes >= LARGE_KEY_BYTES) largeRatio = ratio;
    sizeBytes += group.sizeBytes * ratio + group.keyCount * TABLE_BYTES_PER_KEY;
  }
  return sizeBytes;
}

export async function inspectData(inspection: Inspection): Promise<DataSummary> {
  const { server, model, findings } = inspection;
  const census = await takeCensus(server);
  const types = new Map<string, number>();
  let estimatedBytes = 0;
  for (const type of new Set(census.map((group) => group.type))) {
    const groups = census.filter((group) => group.type === type);
    const keyCount = sum(groups.map((group) => group.keyCount));
    types.set(type, keyCount);
    if (model.hasType(type)) {
      estimatedBytes += await measureType(inspection, groups);
      continue;
    }
    const examples = groups.flatMap(({ sample }) => sample).slice(0, MAX_EXAMPLES);
    findings.obstacles.push({
      area: 'types',
      subject: type,
      problem: `redthread does not have the type ${type}, of ${showCount(keyCount, 'key')}: ${examples.map(showPlace).join(', ')}${keyCount > examples.length ? ' and others' : ''}.`,
      remedy: `Move them to another server, or delete them. SCAN 0 TYPE ${type} lists them.`,
    });
  }
  if (census.some((group) => group.maxKeyBytes === 0)) {
    estimatedBytes = Number(server.facts.get('used_memory'));
    const remedy =
      "No value was tried, so the types were checked by name, and the server's used_memory taken as it is.";
    addOnce(findings.notes, 'MEMORY USAGE', `${server.label} refused MEMORY USAGE.`, remedy);
  }
  return {
    keyCount: sum([...types.values()]),
    types: Object.fromEntries(types),
    estimatedBytes: Math.round(estimatedBytes),
  };
}
