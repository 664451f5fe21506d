/** Joins search to a server. Only declarations are made here: the rest loads when the first index is created. */
import { SEARCH_OPTIONS } from '../config/directives/search-options.ts';
import type { Core } from '../core/core.ts';
import { AuxPlace, type RedisModule } from '../core/keyspace/redis-module.ts';
import type { Cursors } from './aggregation/cursors.ts';
import { analysisCommands } from './analysis-declarations.ts';
import { indexCommands } from './declarations.ts';
import type { Engine } from './indexing/engine.ts';
import {
  loadDictionaries,
  loadIndexes,
  rewriteDictionaries,
  rewriteIndexes,
  saveDictionaries,
  saveIndexes,
  storedVersionOf,
} from './search.lazy.ts';
import type { Shelf } from './spelling/dictionaries.ts';

export const SEARCH_MODULE: RedisModule = {
  name: 'search',
  version: 80002,
  library: /^(?:redisearch|module-oss)[.-]/,
  arguments: SEARCH_OPTIONS,
};

/** What one server's search commands share. */
export class Search {
  /** Undefined until it is needed. `engineOf` makes it. */
  engine: Engine | undefined = undefined;
  /** Likewise, by `cursorsOf` and `dictionariesOf`. */
  cursors: Cursors | undefined = undefined;
  shelf: Shelf | undefined = undefined;

  constructor(readonly core: Core) {}
}

export function attachSearch(core: Core): void {
  const { commands, store } = core;
  const search = new Search(core);
  store.types.modules.add(SEARCH_MODULE);
  commands.add(indexCommands(search));
  commands.add(analysisCommands(search));
  core.info.add('search', () => {
    const indexes = search.engine?.indexes ?? [];
    return {
      search_number_of_indexes: indexes.length,
      search_number_of_active_indexes_indexing: indexes.filter(({ builtShare }) => builtShare < 1).length,
      search_used_memory_indexes: indexes.reduce((total, { contents }) => total + contents.sizeBytes, 0),
      search_errors_indexing_failures: indexes.reduce((total, { failures }) => total + failures.count, 0),
    };
  });
  store.types.auxData.push({
    get id() {
      return { name: 'ft_index0', version: search.engine ? storedVersionOf(search) : 0 };
    },
    place: AuxPlace.BeforeKeys,
    isPresent: () => (search.engine?.indexes.length ?? 0) > 0,
    save: (items) => saveIndexes(search, items),
    rewrite: () => rewriteIndexes(search),
    load: (items, version, datasets) => loadIndexes(search, items, version, datasets[0]),
  });
  store.types.auxData.push({
    id: { name: 'scdtype00', version: 1 },
    place: AuxPlace.AfterKeys,
    isPresent: () => (search.shelf?.dictionaries.byName.size ?? 0) > 0,
    save: (items) => saveDictionaries(search, items),
    rewrite: () => rewriteDictionaries(search),
    load: (items, version, datasets) => loadDictionaries(search, items, version, datasets[0]),
  });
}
