import type { Core } from '../core.ts';
import type { Database } from '../keyspace/database.ts';
import { humanBytes } from './info.ts';

function describe(db: Database): string {
  const { context, data } = db;
  const ttls = data.expiring
    .sampleTimes()
    .map((timeMs) => timeMs - context.clock.nowMs)
    .filter((ttlMs) => ttlMs > 0);
  const averageMs = Math.round(ttls.reduce((total, ttlMs) => total + ttlMs, 0) / Math.max(ttls.length, 1));
  return `keys=${db.size},expires=${data.expiring.size},avg_ttl=${averageMs},subexpiry=${context.countSubexpiring(db)}`;
}

export function attachKeyspaceInfo({ info, keyspace, store }: Core): void {
  info.add('memory', () => {
    const { usedBytes } = store.arena;
    const rssBytes = process.memoryUsage.rss();
    return {
      used_memory: usedBytes,
      used_memory_human: humanBytes(usedBytes),
      used_memory_rss: rssBytes,
      used_memory_rss_human: humanBytes(rssBytes),
    };
  });
  info.add('keyspace', () =>
    Object.fromEntries(keyspace.databases.filter(({ size }) => size > 0).map((db) => [`db${db.index}`, describe(db)])),
  );
}
