import { beforeEach, describe, expect, test, vi } from 'vitest';
import { Random } from '../../src/numbers/random.ts';
import { MAX_QUERY_DEPTH } from '../../src/search/limits.ts';
import { TermMatcher } from '../../src/search/matching/term-matcher.ts';
import { blobOf, createSearchRig, pairsOf } from './core-rig.ts';

const EFFORT = Number(process.env.SEARCH_EFFORT ?? 1);
const SCHEMA =
  'title TEXT WEIGHT 2 body TEXT PHONETIC dm:en tags TAG INDEXEMPTY price NUMERIC INDEXMISSING place GEO area GEOSHAPE FLAT spot VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2';
const DOCUMENTS = {
  a: {
    title: 'Red running shoes',
    body: 'light and quick',
    tags: 'Sport, new arrival',
    price: 50,
    place: '2.35,48.85',
  },
  b: { title: 'Blue shoe', body: 'John runs in red', tags: 'sport,x-1', price: 20, area: 'POINT(1 1)' },
  c: { title: 'Red lamp', body: 'a café lamp, e\\-mail us', tags: '', area: 'POLYGON((0 0,0 9,9 9,9 0,0 0))' },
};

const rig = createSearchRig();
const found = (...words) =>
  rig
    .find(...words)
    .sort()
    .join('');
const errorOf = (...words) => rig.call('FT.SEARCH', 'i', ...words).message;

beforeEach(() => {
  rig.do('FLUSHALL');
  rig.do(`FT.CREATE i SCHEMA ${SCHEMA}`);
  for (const [at, [key, fields]] of Object.entries(DOCUMENTS).entries()) {
    const words = Object.entries(fields).flatMap(([name, value]) => [name, Buffer.from(`${value}`).toString('latin1')]);
    rig.do(`HSET ${key}`, ...words, 'spot', blobOf([at, 0]));
  }
});

test.each([
  ['run', 'ab'],
  ['"running"', 'a'],
  ['@title:red', 'ac'],
  ['@title|body:(red shoe)', 'ab'],
  ['"red running"', 'a'],
  ['"running red"', ''],
  ['(red shoes)=>{$slop:1;$inorder:true}', 'a'],
  ['(shoes quick)=>{$slop:0}', ''],
  ['the', ''],
  ['the lamp', 'c'],
  ['sho*', 'ab'],
  ['s*', ''],
  ['*amp', 'c'],
  ["w'caf?'", 'c'],
  ['%lump%', 'c'],
  ['e\\-mail', 'c'],
  ['jon', 'b'],
  ['jon=>{$phonetic:false}', ''],
  ['@tags:{SPORT}', 'ab'],
  ['@tags:{new arrival | x\\-1}', 'ab'],
  ['@tags:{"x-1"}', 'b'],
  ['@tags:{""}', 'c'],
  ['@tags:{*rival}', 'a'],
  ['@price:[20 (50]', 'b'],
  ['@price:[(20 +inf]', 'a'],
  ['@price:[(inf inf]', ''],
  ['@price>=20', 'ab'],
  ['@price!=20', 'ac'],
  ['ismissing(@price)', 'c'],
  ['@place:[2.3 48.85 5 km]', 'a'],
  ['@place:[0 90 4600 km]', 'a'],
  ['red -lamp', 'ab'],
  ['lamp ~shoe', 'c'],
  ['((*))', 'abc'],
])('%s finds "%s"', (query, keys) => expect(found(query)).toBe(keys));

test.each([
  ['-lamp red', 'ab', 'ab'],
  ['-shoe blue', 'ac', ''],
  ['@title:red quick', '', 'a'],
  ['blue "shoe" | lamp', 'b', 'bc'],
  ['-blue la*', 'abc', 'abc'],
])('%s finds "%s" in dialect 1 and "%s" in 2', (query, first, second) => {
  expect([found(query, 'DIALECT', 1), found(query)]).toEqual([first, second]);
});

test('a parameter is a value and never syntax', () => {
  const given = (query, value) => found(query, 'PARAMS', 2, 'p', value);
  expect([given('$p', 'LAMPS'), given('$p', 'lamp | red'), given('$p', '*'), given('$p*', 'sho')]).toEqual([
    'c',
    '',
    '',
    'ab',
  ]);
  expect([given('@tags:{$p}', 'x-1'), given('@tags:{$p}', 'x} | @tags:{sport')]).toEqual(['b', '']);
  expect([given('@price:[$p +inf]', '30'), given('@price:[-$p $p]', '30')]).toEqual(['a', 'b']);
  expect(given('@area:[WITHIN $p]', 'POLYGON((0 0,0 2,2 2,2 0,0 0))')).toBe('b');
  expect(given('@area:[CONTAINS $p]', 'POINT(5 5)')).toBe('c');
  expect(given('@area:[DISJOINT $p]', 'POINT(5 5)')).toBe('b');
  expect(() => given('@price:[$p 9]', '1 2] | *')).toThrow('Invalid numeric value');
});

test('FILTER, GEOFILTER, INKEYS and INFIELDS narrow a query, and the candidates of KNN', () => {
  expect(found('red', 'FILTER', 'price', '(20', '+inf')).toBe('a');
  expect(found('red', 'GEOFILTER', 'place', 2.35, 48.85, 1, 'm')).toBe('a');
  expect(found('red', 'INFIELDS', 1, 'body')).toBe('b');
  expect(found('*=>[KNN 1 @spot $v]', 'INKEYS', 2, 'c', 'none', 'PARAMS', 2, 'v', blobOf([0, 0]))).toBe('c');
});

test('scores follow BM25 by default, with the weights of fields and of parts', () => {
  const scoreOf = (query, ...options) => rig.do('FT.SEARCH i', query, 'WITHSCORES', 'DIALECT', 2, ...options)[2].double;
  // "lamp" counts 2 in the title and 1 in the body, and the lengths are 8, 7 and 8.
  const expected = (Math.log(1 + 2.5 / 1.5) * 3 * 2.2) / (3 + 1.2 * (0.25 + (0.75 * 8) / (23 / 3)));
  expect(scoreOf('"lamp"')).toBeCloseTo(expected, 6);
  expect(scoreOf('"lamp"=>{$weight:3}')).toBeCloseTo(3 * expected, 6);
  expect(scoreOf('"lamp"', 'SCORER', 'TFIDF')).toBe(2);
  expect(scoreOf('"lamp"', 'SCORER', 'BM25STD.NORM')).toBe(1);
});

test('equals come in the order of their latest writes, and a missing sort key comes last', () => {
  rig.do('HSET a price 20');
  expect(rig.find('@price:[0 99]')).toEqual(['b', 'a']);
  expect(rig.find('*', 'SORTBY', 'price')).toEqual(['b', 'a', 'c']);
  expect(rig.find('*', 'SORTBY', 'price', 'DESC')).toEqual(['a', 'b', 'c']);
  expect(rig.do('FT.SEARCH i * SORTBY title LIMIT 1 1 RETURN 3 title AS t')).toEqual([3, 'c', ['t', 'Red lamp']]);
});

test('highlighting marks the words that matched, by their stems too', () => {
  const [, , content] = rig.do('FT.SEARCH i @title:run HIGHLIGHT TAGS [ ] RETURN 1 title');
  expect(content).toEqual(['title', 'Red [running] shoes']);
});

test('BM25STD.NORM gives the best match 1, whatever the order and in an aggregation too', () => {
  const scores = (...more) => rig.do('FT.SEARCH i red SCORER BM25STD.NORM WITHSCORES NOCONTENT', ...more).slice(1);
  const byKey = pairsOf(scores());
  expect(Object.values(byKey)[0]).toEqual({ double: 1 });
  expect(pairsOf(scores('SORTBY', 'price'))).toEqual(byKey);
  expect(scores('SORTBY', 'price', 'LIMIT', 0, 1)).toEqual(['b', byKey.b]);
  const [, ...rows] = rig.do('FT.AGGREGATE i red SCORER BM25STD.NORM ADDSCORES LOAD 1 __key');
  expect(rows).toHaveLength(3);
  for (const { __key, __score } of rows.map(pairsOf)) expect(Number(__score)).toBeCloseTo(byKey[__key].double, 9);
});

test('a page is scored in one pass over a union, whatever its order', () => {
  const tags = Array.from({ length: 500 }, (_, at) => `t${at}`);
  for (const [at, tag] of tags.entries()) rig.do(`HSET ${tag} tags ${tag} price ${at}`);
  const seek = vi.spyOn(TermMatcher.prototype, 'seek');
  expect(rig.find(`@tags:{${tags.join('|')}}`, 'WITHSCORES', 'SORTBY', 'price', 'DESC')).toHaveLength(1000);
  const seekCount = seek.mock.calls.length;
  seek.mockRestore();
  expect(seekCount).toBeLessThan(10 * tags.length);
});

test('the number of an attribute may begin with its point', () => {
  expect(rig.do('FT.EXPLAIN i', '"lamp"=>{$weight:.5}', 'DIALECT', 2)).toBe('lamp => { $weight: 0.5; }\n');
});

test('RETURN knows the key as __key', () => {
  expect(rig.do('FT.SEARCH i lamp RETURN 3 __key AS id')).toEqual([1, 'c', ['id', 'c']]);
});

test('FT.EXPLAIN shows what a query stands for', () => {
  expect(rig.do('FT.EXPLAINCLI i', '@title:lamps -@price:[1 (5]', 'DIALECT', 2)).toEqual([
    'INTERSECT {',
    '  @title:UNION {',
    '    @title:lamps',
    '    @title:+lamp(expanded)',
    '    @title:lamp(expanded)',
    '  }',
    '  NOT{',
    '    NUMERIC {1.000000 <= @price < 5.000000}',
    '  }',
    '}',
    '',
  ]);
});

describe('limits', () => {
  test.each(['(', '-', '~', '@title:('])('nesting by %s is refused before the stack runs out', (opening) => {
    for (const dialect of [1, 2]) {
      expect(errorOf(`${opening.repeat(50_000)}red`, 'DIALECT', dialect)).toMatch(/nested more than|Syntax error/);
    }
    expect(found(`${'('.repeat(MAX_QUERY_DEPTH - 1)}lamp${')'.repeat(MAX_QUERY_DEPTH - 1)}`)).toBe('c');
  });

  test('a query may list many thousands of tags', () => {
    expect(found(`@tags:{${Array.from({ length: 20_000 }, (_, at) => `t${at}`).join('|')}|sport}`)).toBe('ab');
  });

  test('a prefix stands for so many terms, and RESP3 says when it had more', () => {
    for (let at = 0; at < 210; at++) rig.do(`HSET many:${at} title word${at}`);
    rig.reply.protocol = 3;
    const reply = rig.do('FT.SEARCH i word* LIMIT 0 0');
    rig.reply.protocol = 2;
    expect(reply.slice(-4)).toEqual(['total_results', 200, 'warning', ['Max prefix expansions limit was reached']]);
  });

  test('a value may be longer than what an index takes', () => {
    const length = 17 * 1024 ** 2;
    rig.do('HSET a blob', 'x'.repeat(length));
    expect(rig.do('FT.SEARCH i quick RETURN 1 blob')[2][1].length).toBe(length);
    expect(rig.do('FT.AGGREGATE i quick LOAD 1 blob APPLY strlen(@blob) AS blob')[1]).toEqual(['blob', `${length}`]);
  });

  test('a small command cannot multiply a text until the heap is full', () => {
    const mebibyte = 'x'.repeat(1024 ** 2);
    const numbers = Array.from({ length: 300 }, (_, at) => at);
    rig.do('HSET long title', 'echo '.repeat(1000), 'blob', mebibyte);
    for (const options of [
      ['HIGHLIGHT', 'TAGS', mebibyte, ''],
      ['RETURN', 900, ...numbers.flatMap((at) => ['blob', 'AS', at])],
    ]) {
      expect(errorOf('echo', ...options)).toMatch(/^A query cannot hold more than/);
    }
    const tags = `@tags:{${numbers.map(() => '$x').join('|')}}`;
    expect(errorOf(tags, 'PARAMS', 2, 'x', mebibyte, 'DIALECT', 2)).toMatch(/bytes of parameters$/);
    const deep = `${'-('.repeat(60)}${'lamps '.repeat(10_000)}${')'.repeat(60)}`;
    expect(rig.call('FT.EXPLAIN', 'i', deep, 'DIALECT', 2).message).toBe('The query is too long to explain');
  });

  test('HIGHLIGHT keeps to the TIMEOUT within one long text', () => {
    rig.do('HSET long title', `echo ${'running '.repeat(200_000)}`);
    expect(errorOf('echo', 'SUMMARIZE', 'TIMEOUT', 5)).toBe('Timeout limit was reached');
  });

  test('a query that outlasts its TIMEOUT gives an error and no result', () => {
    rig.do('HSET long title', 'a'.repeat(60_000));
    // Matching this takes a billion steps.
    expect(errorOf(`*${'a'.repeat(30_000)}b*`, 'TIMEOUT', 1)).toBe('Timeout limit was reached');
  });
});

test('any text is a query or gets an error, and changes nothing', () => {
  const random = new Random(3);
  const pieces =
    String.raw`( ) ( ) [ ] { } | - ~ % * : ; " ' \ @ $ => =>{ =>[ == != < >= , . 1 -2.5 1e400 inf km red lamp* the w'r?d'
    "red lamp" $v $n $s $none $weight: $slop: $inorder: $yield_distance_as: true @title: @title|body: @tags:{ @price @price:[
    @place:[ @area:[ @spot:[ @spot @none: KNN AS EF_RUNTIME VECTOR_RANGE WITHIN ismissing( __proto__ constructor`.split(
      /\s+/,
    );
  const sound = [
    '( @title: red | - ( lamp* ) ) =>{ $weight: 1 ; $slop: 1 } ~ % red %',
    '( @tags:{ red | $s } @price:[ ( 1 $n ] ) =>[ KNN $n @spot $v AS red ] =>{ $ef_runtime: 1 }',
    '@spot:[ VECTOR_RANGE 1 $v ] =>{ $yield_distance_as: d } | @place:[ 1 1 1 km ] @area:[ WITHIN $s ] @price >= 1',
  ].map((query) => query.split(' '));
  const pick = (choices) => choices[random.below(choices.length)];
  const piece = () => (random.below(20) === 0 ? String.fromCharCode(random.below(256)) : pick(pieces));
  const parameters = ['PARAMS', 6, 'v', blobOf([1, 1]), 'n', 2, 's', 'POINT(1 1)'];
  const usedBytes = rig.usedBytes();
  let answeredCount = 0;
  for (let left = 4000 * EFFORT; left > 0; left--) {
    const words = left % 2 === 0 ? [...pick(sound)] : Array.from({ length: random.below(8) }, piece);
    for (let edits = random.below(3); edits > 0; edits--)
      words.splice(random.below(words.length + 1), random.below(3), piece());
    const query = words.join(pick([' ', ' ', '']));
    const options = pick([
      [],
      ['HIGHLIGHT'],
      ['WITHSCORES', 'EXPLAINSCORE', 'SCORER', 'TFIDF'],
      ['SLOP', 1, 'INORDER'],
    ]);
    const reply = rig.call(
      pick(['FT.SEARCH', 'FT.EXPLAIN']),
      'i',
      query,
      ...options,
      ...parameters,
      'DIALECT',
      1 + random.below(3),
    );
    if (!(reply instanceof Error)) answeredCount++;
  }
  expect(answeredCount).toBeGreaterThan(400);
  expect(rig.usedBytes()).toBe(usedBytes);
});
