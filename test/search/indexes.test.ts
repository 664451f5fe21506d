import { expect, test } from 'vitest';
import { MAX_FIELD_VALUES, MAX_INDEXED_BYTES } from '../../src/search/limits.ts';
import { attachSecurity } from '../../src/server/features/security.ts';
import { starve } from '../support/store.ts';
import { createSearchRig } from './core-rig.ts';

test('an index over existing keys is built in steps, while they change', () => {
  const rig = createSearchRig();
  for (let at = 0; at < 1000; at++) rig.do(`HSET k${at} t old`);
  rig.do('FT.CREATE i SCHEMA t TAG');
  rig.build(80);
  const { indexing, percent_indexed: share } = rig.info();
  expect([indexing, share.double > 0.2 && share.double < 0.5]).toEqual([1, true]);
  for (let at = 0; at < 1000; at += 2) rig.do(at % 4 === 0 ? `DEL k${at}` : `HSET k${at} t new`);
  rig.build();
  expect([rig.info().indexing, rig.find('@t:{old}').length, rig.find('@t:{new}').length]).toEqual([0, 500, 250]);
});

test('its memory counts, does not grow under churn, and all comes back', () => {
  const rig = createSearchRig();
  const fill = (round) => {
    for (let at = 0; at < 500; at++)
      rig.do(`HSET k${at} n ${round * 500 + at} g g${round}x${at} t`, `w${round}x${at}ing shared words`);
  };
  fill(1);
  const keyBytes = rig.usedBytes();
  rig.do('FT.CREATE i SCHEMA t TEXT SORTABLE g TAG n NUMERIC');
  rig.build();
  const indexBytes = rig.info().total_index_memory_sz_mb.double * 1024 ** 2;
  expect(rig.usedBytes()).toBe(keyBytes + indexBytes);
  for (let round = 2; round < 8; round++) fill(round);
  expect(rig.usedBytes()).toBeLessThan(keyBytes + 1.2 * indexBytes);
  rig.do('FT.DROPINDEX i DD');
  rig.do('FLUSHALL');
  expect(rig.usedBytes()).toBe(0);
});

test('a document that does not fit the schema is left out, and FT.INFO says why', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i SCHEMA n NUMERIC');
  rig.do('HSET k n 1');
  rig.do('HSET k n one');
  expect(rig.find('*')).toEqual([]);
  expect(rig.info()['Index Errors'].filter((_, at) => at % 2 === 1)).toEqual([1, "Invalid numeric value: 'one'", 'k']);
});

test('prefixes may overlap, and FILTER, aliases and FT.ALTER apply', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE long PREFIX 2 ab abc FILTER @n>1 SCHEMA n NUMERIC');
  rig.do('FT.CREATE short PREFIX 1 a SCHEMA n NUMERIC');
  for (const key of ['a', 'ab', 'abcd', 'b']) rig.do(`HSET ${key} n ${key.length} t x`);
  rig.do('FT.ALIASADD i short');
  expect(rig.find('*')).toEqual(['a', 'ab', 'abcd']);
  rig.do('FT.ALIASUPDATE i long');
  rig.do('HSET ab n 0');
  rig.do('FT.ALTER i SCHEMA ADD t TAG');
  expect(rig.find('@t:{x}')).toEqual(['abcd']);
  rig.do('FT.DROPINDEX long');
  expect(() => rig.find('*')).toThrow('i: no such index');
});

test('a flush drops the indexes, even with no key, but not a flush of another database', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i SCHEMA t TEXT');
  for (const line of ['SELECT 1', 'SET k v', 'FLUSHDB', 'SELECT 0']) rig.do(line);
  expect(rig.do('FT._LIST')).toEqual(['i']);
  rig.do('FLUSHDB');
  expect(rig.do('FT._LIST')).toEqual([]);
});

test('a temporary index goes with its documents once it has been idle for long enough', () => {
  const rig = createSearchRig();
  const { clock } = rig.core;
  const wait = (durationMs) => {
    clock.nowMs += durationMs;
    clock.jumped.emit();
    return rig.do('DBSIZE');
  };
  rig.do('FT.CREATE i TEMPORARY 10 SCHEMA t TEXT');
  rig.do('HSET k t x');
  expect([wait(9000), rig.find('*'), wait(9000), wait(2000), rig.do('FT._LIST')]).toEqual([1, ['k'], 1, 0, []]);
});

test('changes are replicated under the names that Redis uses', () => {
  const rig = createSearchRig();
  const sent = (line) => rig.run(...line.split(' ')).writes.map((words) => words.join(' '));
  expect(sent('FT.CREATE i SCHEMA t TEXT')).toEqual(['_FT._CREATEIFNX i SCHEMA t TEXT']);
  expect(sent('_FT._CREATEIFNX i SCHEMA t TEXT')).toEqual([]);
  expect(sent('FT.ALTER i SCHEMA ADD n NUMERIC')).toEqual(['_FT._ALTERIFNX i SCHEMA ADD n NUMERIC']);
  expect(sent('FT.ALIASADD a i')).toEqual(['_FT._ALIASADDIFNX a i']);
  expect(sent('FT.ALIASDEL a')).toEqual(['_FT._ALIASDELIFX a']);
  rig.do('HSET k t x');
  expect(sent('FT.DROPINDEX i DD')).toEqual(['DEL k', '_FT._DROPINDEXIFX i _FORCEKEEPDOCS']);
  expect(rig.do('_FT._DROPINDEXIFX i _FORCEKEEPDOCS')).toBe('OK');
});

test.each([
  ['~doc:*', 'doc:', true, true],
  ['~d*', 'doc:', true, true],
  ['%R~doc:*', 'doc:', true, false],
  ['%W~doc:*', 'doc:', false, false],
  ['~doc:', 'doc:', false, false],
  ['~doc:a*', 'doc:', false, false],
  ['~doc:?*', 'doc:', false, false],
  ['~doc\\*', 'doc*', false, false],
  ['~doc:*', '', false, false],
  ['%R~*', '', true, false],
])(
  'a user with %s and an index over "%s": may search %s, may delete its documents %s',
  (rule, prefix, reads, writes) => {
    const rig = createSearchRig(attachSecurity);
    rig.call('FT.CREATE', 'i', 'PREFIX', 1, prefix, 'SCHEMA', 't', 'TAG');
    rig.do(`ACL SETUSER u on >p +@all ${rule}`);
    rig.do('AUTH u p');
    const isAllowed = (line) => !/^NOPERM/.test(rig.call(...line.split(' ')).message);
    expect(['FT.SEARCH i *', 'FT.TAGVALS i t', 'FT.INFO i', 'FT.DROPINDEX i DD'].map(isAllowed)).toEqual([
      reads,
      reads,
      reads,
      writes,
    ]);
  },
);

test('a denied command is denied by its internal names too', () => {
  const rig = createSearchRig(attachSecurity);
  rig.do('FT.CREATE i SCHEMA t TAG');
  rig.do('ACL SETUSER u on >p ~* +@all -ft.dropindex');
  rig.do('AUTH u p');
  expect(() => rig.do('_FT._DROPINDEXIFX i')).toThrow("no permissions to run the 'FT.DROPINDEX' command");
});

test.each([
  ['FT.HYBRID i SEARCH x', 'FT.HYBRID is not supported'],
  ['FT.ADD i k 1 FIELDS t x', 'FT.ADD is not supported'],
  ['FT.CREATE i SCHEMA v VECTOR SVS-VAMANA 2 DIM 2', 'SVS-VAMANA algorithm is not supported'],
])('%s is refused by name', (line, message) => expect(() => createSearchRig().do(line)).toThrow(message));

test('an index that runs out of memory says so instead of answering, and the write stands', () => {
  const rig = createSearchRig();
  rig.do('HSET k t', 'x '.repeat(100_000));
  rig.do('FT.CREATE i SKIPINITIALSCAN SCHEMA t TEXT');
  const feed = starve(rig.core.store, 1, 64 * 1024);
  expect(rig.do('HSET k n 1')).toBe(1);
  feed();
  expect(() => rig.find('x')).toThrow('ran out of memory');
  expect([rig.do('FT.DROPINDEX i'), rig.do('FLUSHALL'), rig.usedBytes()]).toEqual(['OK', 'OK', 0]);
});

test('sorting from the end of a tree gives what visiting every match gives', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i SCHEMA n NUMERIC few NUMERIC same NUMERIC g TAG');
  for (let at = 0; at < 900; at++)
    rig.do(`HSET k${(at * 7) % 600} n ${(at * 37) % 200} same 1 g ${at % 4 ? 'a' : 'b'}`);
  rig.do('HSET k5 few 1');
  for (const query of ['*', '@g:{a}']) {
    for (const order of ['n ASC', 'n DESC', 'few ASC', 'same DESC']) {
      const pageOf = (text) => rig.do('FT.SEARCH i', text, 'NOCONTENT', 'SORTBY', ...order.split(' '), 'LIMIT', 2, 5);
      expect(pageOf(query), order).toEqual(pageOf(query === '*' ? '-@g:{none}' : '-@g:{b}'));
    }
  }
});

test('a key reaches the indexes that have a prefix of it, as they come and go', () => {
  const rig = createSearchRig();
  const prefixes = ['user:12', 'user:1', 'users', 'u', 'user:13', 'other', 'user:'];
  for (const prefix of prefixes) rig.do(`FT.CREATE ${prefix} PREFIX 1 ${prefix} SCHEMA t TAG`);
  for (const [round, dropped] of [[], ['u'], ['user:1', 'users', 'other']].entries()) {
    for (const name of dropped) rig.do('FT.DROPINDEX', name);
    const keys = ['use', 'user:', 'user:1', 'user:123', 'user:2', 'users', 'x'];
    for (const key of keys) rig.do(`HSET ${key} t r${round}`);
    for (const name of rig.do('FT._LIST')) {
      expect(rig.do(`FT.SEARCH ${name} @t:{r${round}} NOCONTENT`).slice(1)).toEqual(
        keys.filter((key) => key.startsWith(name)),
      );
    }
  }
});

test('FT.INFO has the figures that typed clients require', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i SCHEMA t TEXT');
  expect(rig.info().total_indexing_time).toEqual({ double: 0 });
  rig.do('HSET a t', 'word '.repeat(1000));
  rig.find('word');
  const info = rig.info();
  expect(info.total_indexing_time.double).toBeGreaterThan(0);
  expect(info).toMatchObject({ cleaning: 0, tag_overhead_sz_mb: { double: 0 }, text_overhead_sz_mb: { double: 0 } });
  expect(info.dialect_stats).toEqual(['dialect_1', 0, 'dialect_2', 1, 'dialect_3', 0, 'dialect_4', 0]);
});

test('a document with too much text or too many values is left out', () => {
  const rig = createSearchRig();
  rig.do('FT.CREATE i SCHEMA t TEXT g TAG');
  rig.do('HSET text t', 'a'.repeat(MAX_INDEXED_BYTES + 1));
  rig.do('HSET tags g', ','.repeat(MAX_FIELD_VALUES));
  expect([rig.info().num_docs, rig.info().hash_indexing_failures]).toEqual([0, 2]);
});
