import { expect, test } from 'vitest';
import { acceptModuleLines } from '../../src/admin/modules.ts';
import { Config } from '../../src/config/config.ts';
import { Catalog } from '../../src/search/indexing/catalog.ts';
import { SEARCH_MODULE } from '../../src/search/module.ts';
import { afterRestart, folderForTest, session } from '../persistence/rig.ts';
import { waitFor } from '../support/process.ts';
import { caughtUp, follow, startNodes } from '../support/replication.ts';

const commandsWith = (epsilon) => [
  'FT.CREATE h PREFIX 2 a b FILTER @n>0 LANGUAGE german LANGUAGE_FIELD l SCORE 0.5 SCORE_FIELD s PAYLOAD_FIELD p NOHL NOFREQS STOPWORDS 1 um TEMPORARY 9999 SCHEMA t AS text TEXT WEIGHT 1.5 NOSTEM PHONETIC dm:en SORTABLE UNF n NUMERIC INDEXMISSING g TAG SEPARATOR ; CASESENSITIVE INDEXEMPTY at GEO sh GEOSHAPE FLAT x TEXT NOINDEX',
  'FT.ALTER h SCHEMA ADD weight NUMERIC',
  `FT.CREATE j ON JSON SCHEMA $.g[*] AS g TAG $.f VECTOR FLAT 6 TYPE INT8 DIM 3 DISTANCE_METRIC IP $.v AS v VECTOR HNSW 14 TYPE FLOAT16 DIM 2 DISTANCE_METRIC COSINE M 5 EF_CONSTRUCTION 50 EF_RUNTIME 70 EPSILON ${epsilon}`,
  'FT.ALIASADD alias h',
  'HSET a1 t word n 1',
  'JSON.SET d $ {"g":["x"],"v":[1,2]}',
];

function describeIndexes({ core, call }) {
  const indexes = [...core.keyspace.databases[0].data.index(Catalog).byName.values()];
  return {
    definitions: indexes.map(({ definition }) => ({
      ...definition,
      stopWords: definition.stopWords.words,
      fields: definition.fields.map((field) => ({ ...field, selector: undefined })),
    })),
    found: [
      call('FT.SEARCH', 'alias', 'word', 'NOCONTENT', 'TIMEOUT', 0),
      call('FT.SEARCH', 'j', '@g:{x}', 'NOCONTENT', 'TIMEOUT', 0),
    ],
  };
}

test.each([
  ['a dump', { appendonly: 'no' }, 'SAVE', 0.01],
  ['a dump with an EPSILON', { appendonly: 'no' }, 'SAVE', 0.5],
  ["the AOF's RDB base", { appendonly: 'yes' }, 'BGREWRITEAOF', 0.01],
  ["the AOF's base of commands", { appendonly: 'yes', 'aof-use-rdb-preamble': 'no' }, 'BGREWRITEAOF', 0.5],
])('%s gives back the indexes as the log of commands does', async (_, directives, command, epsilon) => {
  const reloaded = async (settings, ...more) =>
    afterRestart(
      await session(folderForTest(), settings, ...commandsWith(epsilon), ...more),
      settings,
      describeIndexes,
    );
  const logged = await reloaded({ appendonly: 'yes' });
  expect(logged.found).toEqual(['a1', 'd']);
  expect(await reloaded(directives, command)).toEqual(logged);
});

test("a replica takes its master's indexes in place of its own, and follows them through eviction", async () => {
  const [master, replica] = await startNodes(2, ['--repl-diskless-load', 'swapdb', '--search-timeout', '0']);
  const countOn = async (node) => (await node.call('FT.SEARCH', 'i', 'word', 'LIMIT', '0', '0'))[0];
  await replica.call('FT.CREATE', 'own', 'SCHEMA', 't', 'TEXT');
  await master.client.pipeline(Array.from({ length: 2000 }, (_, at) => ['HSET', `k${at}`, 't', `word ${at}`]));
  await master.call('FT.CREATE', 'i', 'SCHEMA', 't', 'TEXT');
  await follow(replica, master);
  expect([await replica.call('FT._LIST'), await countOn(replica)]).toEqual([['i'], 2000]);
  await waitFor(async () => (await countOn(master)) === 2000);

  const { used_memory: usedBytes, mem_not_counted_for_evict: exemptBytes } = await master.info('memory');
  await master.call(
    'CONFIG',
    'SET',
    'maxmemory-policy',
    'allkeys-random',
    'maxmemory',
    `${usedBytes - exemptBytes - 100_000}`,
  );
  await waitFor(async () => (await master.call('DBSIZE')) < 2000);
  await master.call('CONFIG', 'SET', 'maxmemory', '0');
  await master.call('FT.ALIASADD', 'alias', 'i');
  await caughtUp(master, replica);
  const keyCount = await master.call('DBSIZE');
  expect([await countOn(master), (await replica.call('FT.SEARCH', 'alias', 'word'))[0]]).toEqual([keyCount, keyCount]);
});

test('a server takes the line that loads search, with its arguments', () => {
  const config = new Config([{ words: ['loadmodule', '/usr/lib/redisearch.so', 'MINPREFIX', '3'], origin: 'test' }]);
  acceptModuleLines(config, [SEARCH_MODULE]);
  expect(config.get('search-min-prefix')).toBe(3);
});
