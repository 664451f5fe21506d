// A core with search and no sockets, whose clock stands still.
import { attachSearch } from '../../src/search/module.ts';
import { attachClients } from '../../src/server/features/clients.ts';
import { attachKeyspace } from '../../src/server/features/keyspace.ts';
import { createRig } from '../support/reply-rig.ts';
import { moveEverything } from '../support/store.ts';

export const blobOf = (components, Type = Float32Array) => Buffer.from(Type.from(components).buffer).toString('latin1');

export function pairsOf(flat) {
  return Object.fromEntries(flat.flatMap((name, at) => (at % 2 === 0 ? [[name, flat[at + 1]]] : [])));
}

export function createSearchRig(attach = undefined) {
  const rig = createRig((core) => {
    attachClients(core);
    attachKeyspace(core);
    attachSearch(core);
    attach?.(core);
  });
  const { core, call } = rig;
  core.config.setting('search-timeout').value = 0;
  const indexes = () =>
    core.keyspace.databases[0].data.indexes.flatMap((one) => (one.byAlias ? [...one.byName.values()] : []));
  const checked = (...words) => {
    const reply = call(...words);
    if (reply instanceof Error) throw reply;
    return reply;
  };
  return {
    ...rig,
    indexes,
    /** Runs a command whose words have no spaces, and throws its error. */
    do: (line, ...more) => checked(...line.split(' '), ...more),
    /** The keys that match, in the order of the reply. */
    find(query, ...options) {
      return checked('FT.SEARCH', 'i', query, 'NOCONTENT', 'LIMIT', 0, 100_000, 'DIALECT', 2, ...options).slice(1);
    },
    info: (name = 'i') => pairsOf(checked('FT.INFO', name)),
    build(steps = Number.POSITIVE_INFINITY) {
      for (const index of indexes()) for (let left = steps; left > 0 && index.hasWork; left--) index.work();
    },
    compact() {
      const relocate = moveEverything(core.store.arena);
      for (const part of core.keyspace.databases[0].data.indexes) {
        for (let cursor = part.compact(0, relocate); cursor !== 0; ) cursor = part.compact(cursor, relocate);
      }
    },
  };
}
