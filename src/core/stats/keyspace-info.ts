import type { Core } from '../core.ts';
import { humanBytes } from './info.ts';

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
    Object.fromEntries(
      keyspace.databases
        .filter(({ size }) => size > 0)
        .map(({ index, size, data }) => [`db${index}`, `keys=${size},expires=${data.expiring.size}`]),
    ),
  );
}
