import { describe, expect, test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { serverForTest, useServer } from '../../support/server.ts';
import { createSearchRig } from '../core-rig.ts';

const t = useServer(['--appendonly', 'yes', '--search-timeout', '0']);
const send = (line) => t.call(...line.split(' '));

async function indexTexts(...texts) {
  await send('FT.CREATE i SCHEMA t TEXT');
  await t.client.pipeline(texts.map((text, at) => ['HSET', at, 't', text]));
}

test('corrections are words of the documents, the commonest first, and never stems', async () => {
  await indexTexts('cart', 'card cart', 'caring', 'boat');
  expect(await t.call('FT.SPELLCHECK', 'i', 'the CARF boat|qqq')).toEqual([
    [
      'TERM',
      'carf',
      [
        ['0.5', 'cart'],
        ['0.25', 'card'],
      ],
    ],
    ['TERM', 'qqq', []],
  ]);
});

test('a dictionary adds corrections, or takes them and its own words away', async () => {
  await indexTexts('cart', 'card');
  await send('FT.DICTADD more carp Card');
  await send('FT.DICTADD fine CART');
  expect(
    (await send('FT.SPELLCHECK i carf TERMS INCLUDE more TERMS EXCLUDE fine'))[0][2].map(([, word]) => word),
  ).toEqual(['Card', 'card', 'carp']);
  expect(await send('FT.SPELLCHECK i carp TERMS EXCLUDE more')).toEqual([]);
});

test('synonyms reach the documents that are there already', async () => {
  await indexTexts('sofa', 'couch');
  await send('FT.SYNUPDATE i seats Sofa couch');
  expect(await send('FT.SEARCH i sofa LIMIT 0 0')).toEqual([2]);
  expect(await send('FT.SYNDUMP i')).toEqual(['sofa', ['seats'], 'couch', ['seats']]);
});

describe('dictionaries', () => {
  const WORDS = Array.from({ length: 150 }, (_, at) => `w${1000 + at}`);

  test('stay through SWAPDB, and go with their last word or a flush', async () => {
    expect(await send('FT.DICTADD d a b a')).toBe(2);
    await send('SWAPDB 0 1');
    expect([await send('FT.DICTDEL d a c'), await send('FT.DICTDUMP d')]).toEqual([1, ['b']]);
    await send('FLUSHALL');
    expect(await send('FT.DICTDUMP d')).toEqual([]);
  });

  test('are limited in number', async () => {
    await t.client.pipeline(Array.from({ length: 10_000 }, (_, name) => ['FT.DICTADD', name, 'a']));
    await expect(send('FT.DICTADD more a')).rejects.toThrow('at most 10000');
    expect(await send('FT.DICTADD 0 b')).toBe(1);
  });

  test.each(['yes', 'no'])('are saved, with aof-use-rdb-preamble %s', async (preamble) => {
    await t.call('FT.DICTADD', 'd', ...WORDS);
    await send(`CONFIG SET aof-use-rdb-preamble ${preamble}`);
    await send('BGREWRITEAOF');
    await waitFor(async () => {
      const { aof_rewrite_in_progress, aof_rewrite_scheduled } = await t.client.info('persistence');
      return aof_rewrite_in_progress === '0' && aof_rewrite_scheduled === '0';
    });
    await send('FT.DICTDEL d w1000');
    for (const reload of ['DEBUG LOADAOF', 'DEBUG RELOAD']) {
      await send(reload);
      expect(await send('FT.DICTDUMP d'), reload).toEqual(WORDS.slice(1));
    }
  });

  test('reach a replica by a full sync and as commands, as synonyms do', async () => {
    await indexTexts('sofa');
    await send('CONFIG SET repl-diskless-sync-delay 0');
    await send('FT.DICTADD d a b');
    const replica = await (await serverForTest(['--replicaof', '127.0.0.1', String(t.server.port)])).connect();
    await waitFor(async () => (await replica.info('replication')).master_link_status === 'up');
    await t.client.pipeline(
      ['FT.DICTADD d c', 'FT.DICTDEL d a', 'FT.SYNUPDATE i g couch', 'WAIT 1 0'].map((line) => line.split(' ')),
    );
    expect([await replica.call('FT.DICTDUMP', 'd'), await replica.call('FT.SYNDUMP', 'i')]).toEqual([
      ['b', 'c'],
      ['couch', ['g']],
    ]);
  });
});

test('FT.CONFIG reads and sets the directives', async () => {
  expect(await send('FT.CONFIG SET minprefix 3')).toBe('OK');
  expect(await send('CONFIG GET search-min-prefix')).toEqual(['search-min-prefix', '3']);
  expect(await send('FT.CONFIG GET *')).toEqual(
    expect.arrayContaining([
      ['MINPREFIX', '3'],
      ['MAXAGGREGATERESULTS', 'unlimited'],
    ]),
  );
  await expect(send('FT.CONFIG SET TIMEOUT soon')).rejects.toThrow('Could not convert');
  await expect(send('FT.CONFIG SET MULTI_TEXT_SLOP 1')).rejects.toThrow('Not modifiable at runtime');
});

test('dictionaries can be moved by compaction, and a flush frees all their memory', () => {
  const rig = createSearchRig();
  const words = Array.from({ length: 500 }, (_, at) => `w${1000 + at}`);
  for (const name of ['a', 'b']) rig.do(`FT.DICTADD ${name}`, ...words);
  rig.do('FT.DICTDEL none word');
  rig.compact();
  expect(rig.do('FT.DICTDUMP b')).toEqual(words);
  rig.do('FLUSHALL SYNC');
  expect(rig.core.store.arena.usedBytes).toBe(0);
});
