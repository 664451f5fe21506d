/**
 * Walks all keys, and sorts them into groups of one type and about one size. Each group keeps a random sample, so a
 * few large keys among many small ones are never missed, and the memory that this takes does not grow with the keys.
 */
import { Progress } from '../progress.ts';
import type { RemoteServer } from '../remote/remote-server.ts';
import { Refusal } from '../remote/reply-parser.ts';

const MAX_SAMPLE_KEYS = 100;
/** A group's sample takes about this much at most, unless one key does. */
const MAX_SAMPLE_BYTES = 512 * 1024;

export interface SampledKey {
  readonly db: number;
  readonly key: string;
  /** On the old server, or 0 if it does not say. */
  readonly sizeBytes: number;
}

export interface KeyGroup {
  readonly type: string;
  /** Every key of the group takes at most so much, and more than half of it. */
  readonly maxKeyBytes: number;
  keyCount: number;
  sizeBytes: number;
  readonly sample: SampledKey[];
}

function count(groups: Map<string, KeyGroup>, type: string, entry: SampledKey): void {
  const maxKeyBytes = 2 ** Math.ceil(Math.log2(entry.sizeBytes));
  const name = `${type} ${maxKeyBytes}`;
  const group = groups.get(name) ?? { type, maxKeyBytes, keyCount: 0, sizeBytes: 0, sample: [] };
  groups.set(name, group);
  group.keyCount++;
  group.sizeBytes += entry.sizeBytes;
  // Reservoir sampling: every key so far is equally likely to be in the sample.
  const capacity = Math.min(Math.ceil(MAX_SAMPLE_BYTES / maxKeyBytes), MAX_SAMPLE_KEYS);
  const place = group.sample.length < capacity ? group.sample.length : Math.floor(Math.random() * group.keyCount);
  if (place < capacity) group.sample[place] = entry;
}

/** In a cluster, a key may have moved to another node since it was listed. */
function hasMoved(refusal: Refusal): boolean {
  return /^(?:MOVED|ASK) /.test(refusal.message);
}

/** The groups come smallest first. */
export async function takeCensus(server: RemoteServer): Promise<KeyGroup[]> {
  const { connection } = server;
  const groups = new Map<string, KeyGroup>();
  const progress = new Progress('Reading the types and sizes', server.keyCount);
  for (const db of server.keyCounts.keys()) {
    await server.select(db);
    for await (const keys of server.scan()) {
      const [types, sizes] = await Promise.all([
        Promise.all(keys.map((key) => connection.ask<string>('TYPE', key))),
        Promise.all(keys.map((key) => connection.ask<number | null>('MEMORY', 'USAGE', key))),
      ]);
      for (const [at, key] of keys.entries()) {
        const [type, size] = [types[at], sizes[at]];
        if (type instanceof Refusal && !hasMoved(type)) throw connection.explain('TYPE', type);
        if (type instanceof Refusal || type === 'none' || size === null) continue;
        count(groups, type, { db, key, sizeBytes: size instanceof Refusal ? 0 : size });
      }
      progress.advance(keys.length);
    }
  }
  progress.end();
  return [...groups.values()].sort((a, b) => a.maxKeyBytes - b.maxKeyBytes);
}
