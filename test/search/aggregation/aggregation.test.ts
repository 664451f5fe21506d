import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { Allowance } from '../../../src/search/aggregation/allowance.ts';
import { Row } from '../../../src/search/aggregation/row.ts';
import { ReplyError } from '../../support/client.ts';
import { waitFor } from '../../support/process.ts';
import { useServer } from '../../support/server.ts';

const t = useServer(['--search-timeout', '0']);
const send = (line, ...more) => t.call(...line.split(' '), ...more);
const objectOf = (row) => Object.fromEntries(row.flatMap((name, at) => (at % 2 ? [] : [[name, row[at + 1]]])));
const rowsOf = ([, ...rows]) => rows.map(objectOf);
const aggregate = async (line, ...more) => rowsOf(await send(`FT.AGGREGATE i ${line}`, ...more));
const column = (rows, name) => rows.map((row) => row[name]);
const fill = (count) =>
  t.client.pipeline(
    Array.from({ length: count }, (_, n) => ['HSET', `d:${n}`, 'n', n, 'kind', `K${n % 3}`, 'words', `w${n % 2} all`]),
  );

beforeEach(() =>
  send(
    'FT.CREATE i PREFIX 1 d: SCHEMA n NUMERIC kind TAG SORTABLE words TEXT v VECTOR FLAT 6 TYPE UINT8 DIM 1 DISTANCE_METRIC L2',
  ),
);

test('groups and their reducers agree with a plain model', async () => {
  const document = fc.record({ kind: fc.constantFrom('a', 'b', 'c'), n: fc.integer({ min: -9, max: 9 }) });
  const documents = fc.sample(document, { seed: 21, numRuns: 200 });
  await t.client.pipeline(documents.map(({ kind, n }, at) => ['HSET', `d:${at}`, 'kind', kind, 'n', n]));
  const reducers = ['SUM', 'MIN', 'MAX', 'AVG', 'STDDEV', 'COUNT_DISTINCT'].map(
    (name) => `REDUCE ${name} 1 @n AS ${name}`,
  );
  const rows = await aggregate(
    `* GROUPBY 1 @kind ${reducers.join(' ')} REDUCE QUANTILE 2 @n 0.9 AS P90 SORTBY 1 @kind`,
  );
  expect(column(rows, 'kind')).toEqual(['a', 'b', 'c']);
  for (const row of rows) {
    const numbers = documents.flatMap(({ kind, n }) => (kind === row.kind ? [n] : [])).sort((a, b) => a - b);
    const SUM = numbers.reduce((a, b) => a + b);
    const AVG = SUM / numbers.length;
    const STDDEV = Math.sqrt(numbers.reduce((total, n) => total + (n - AVG) ** 2, 0) / (numbers.length - 1));
    const P90 = numbers[Math.ceil(0.9 * numbers.length) - 1];
    const expected = {
      SUM,
      AVG,
      STDDEV,
      P90,
      MIN: numbers[0],
      MAX: numbers.at(-1),
      COUNT_DISTINCT: new Set(numbers).size,
    };
    for (const [name, value] of Object.entries(expected)) expect(Number(row[name]), name).toBeCloseTo(value, 8);
  }
});

test('the other reducers pick, sample, estimate and collect', async () => {
  await fill(3000);
  const [row] = await aggregate(
    '* GROUPBY 0 REDUCE FIRST_VALUE 4 @words BY @n DESC AS last REDUCE TOLIST 1 @kind AS kinds REDUCE RANDOM_SAMPLE 2 @n 5 AS some ' +
      'REDUCE COUNT_DISTINCTISH 1 @n AS about REDUCE COLLECT 11 FIELDS 1 @words DISTINCT SORTBY 2 @n DESC LIMIT 0 5 AS top',
  );
  expect(row).toMatchObject({
    last: 'w1 all',
    kinds: ['k0', 'k1', 'k2'],
    top: [
      ['words', 'w1 all'],
      ['words', 'w0 all'],
    ],
  });
  expect(new Set(row.some).size).toBe(5);
  expect(Math.abs(row.about / 3000 - 1)).toBeLessThan(0.1);
});

test('a row with lists joins a group for each choice of elements, and one without the key a group of null', async () => {
  await fill(1);
  const rows = await aggregate('* APPLY split("a,b") AS x APPLY split("c,d") AS y GROUPBY 3 @x @y @v');
  expect(rows.map(Object.values)).toEqual([
    ['a', 'c', null],
    ['a', 'd', null],
    ['b', 'c', null],
    ['b', 'd', null],
  ]);
});

test('SORTBY keeps ten rows unless told, and puts those without the key last', async () => {
  await fill(500);
  await send('HSET d:none kind x');
  expect(await aggregate('* SORTBY 1 @n')).toHaveLength(10);
  expect(column(await aggregate('* SORTBY 4 @kind DESC @n ASC LIMIT 1 2'), 'n')).toEqual(['2', '5']);
  expect(await aggregate('* SORTBY 2 @n DESC LIMIT 499 5')).toEqual([{ n: '0' }, {}]);
  expect(await send('FT.AGGREGATE i * LIMIT 0 0')).toEqual([501]);
});

test('a sortable field is in lower case until it is loaded, and another must be loaded', async () => {
  await fill(1);
  expect(await aggregate('* APPLY @kind AS x')).toEqual([{ kind: 'k0', x: 'k0' }]);
  expect(await aggregate('* LOAD 4 @kind @__key AS id APPLY strlen(@kind) AS kind')).toEqual([
    { kind: '2', id: 'd:0' },
  ]);
  await expect(aggregate('* FILTER @words')).rejects.toThrow('not loaded nor in pipeline');
  expect(await aggregate('* LOAD * FILTER @words')).toEqual([{ words: 'w0 all', n: '0', kind: 'K0' }]);
});

test('rows have what the query found out, and KNN gives the nearest first', async () => {
  await t.client.pipeline([9, 1, 4].map((n) => ['HSET', `d:${n}`, 'v', String.fromCharCode(n), 'words', 'red fox']));
  const nearest = await t.call(
    'FT.AGGREGATE',
    'i',
    'fox=>[KNN 3 @v $q AS d]',
    ...'PARAMS 2 q \0 DIALECT 2 ADDSCORES APPLY matched_terms() AS m'.split(' '),
  );
  expect(rowsOf(nearest)).toEqual(
    ['1', '16', '81'].map((d) => ({ d, __score: expect.stringMatching(/^0\.\d+/), m: ['fox'] })),
  );
});

test('in dialect 3 a step sees the first match of a path, and the reply has them all', async () => {
  await send('FT.CREATE j ON JSON SCHEMA $.n[*] AS n NUMERIC');
  await send('JSON.SET j $ {"n":[2,3]}');
  expect(rowsOf(await send('FT.AGGREGATE j * LOAD 1 @n APPLY @n*2 AS twice DIALECT 3'))).toEqual([
    { n: '[2,3]', twice: '4' },
  ]);
});

test('an aggregation that would not end runs out of time, and one that keeps too much is refused', async () => {
  await fill(1);
  const keys = Array.from({ length: 40 }, (_, at) => `x${at}`);
  const endless = `* ${keys.map((key) => `APPLY split("a,a") AS ${key}`).join(' ')} GROUPBY 40 @${keys.join(' @')} TIMEOUT 20`;
  await expect(aggregate(endless)).rejects.toThrow('Timeout limit was reached');
  const refusal = expect.objectContaining({ message: expect.stringContaining('too much memory') });
  const allowance = new Allowance(1000, () => {});
  const row = new Row(0, 0);
  allowance.gather(row, 'x'.repeat(600));
  expect(() => allowance.gather(row, { expanded: [new Map([['x'.repeat(300), 1]])] })).toThrow(refusal);
  expect(() => allowance.keep(1001)).toThrow(refusal);
});

test('any list of clauses gives rows or an error', async () => {
  await fill(5);
  const clause = fc.constantFrom(
    ...[
      'LOAD *',
      'LOAD 2 @n AS',
      'LOAD 3 v AS n',
      'APPLY split(@kind,"k") AS n',
      'APPLY NULL AS kind',
      'APPLY matched_terms() AS m',
      'FILTER @n>1',
    ],
    ...[
      'GROUPBY 0',
      'GROUPBY 2 @n @kind',
      'REDUCE TOLIST 1 n AS n',
      'REDUCE COLLECT 2 FIELDS * AS kind',
      'REDUCE QUANTILE 2 kind 1',
      'REDUCE',
    ],
    ...['SORTBY 2 @n @kind', 'SORTBY 0', 'MAX 0', 'LIMIT 0 0', 'LIMIT 9223372036854775807 1', 'ADDSCORES', 'NOCONTENT'],
  );
  const lines = fc.sample(fc.array(clause, { minLength: 1, maxLength: 6 }), { seed: 21, numRuns: 1500 });
  const replies = await t.client.pipeline(
    lines.map((line) => ['FT.AGGREGATE', 'i', 'all', ...line.join(' ').split(' ')]),
  );
  const kinds = replies.map((reply) => (reply instanceof ReplyError ? 'error' : typeof reply[0]));
  expect(new Set(kinds)).toEqual(new Set(['error', 'number']));
});

test('FT.PROFILE counts the rows that each step was given', async () => {
  await fill(9);
  const [result, [, [shard]]] = await send('FT.PROFILE i AGGREGATE QUERY w1 GROUPBY 1 @kind LIMIT 0 2');
  expect(rowsOf(result)).toHaveLength(2);
  const steps = objectOf(shard)['Result processors profile'].map((step) => Object.values(objectOf(step)));
  expect(steps).toEqual([
    ['Index', 4],
    ['Grouper', 4],
    ['Pager/Limiter', 2],
    ['Loader', 2],
  ]);
});

describe('cursors', () => {
  const open = (line = '') => send(`FT.AGGREGATE i * LOAD 1 @n WITHCURSOR COUNT 4${line}`);

  async function readAll([page, id], betweenReads = () => {}) {
    const rows = rowsOf(page);
    if (id === 0) return rows;
    await betweenReads();
    return [...rows, ...(await readAll(await send(`FT.CURSOR READ i ${id}`)))];
  }

  test('a later read sees the documents as they are then, each once', async () => {
    await fill(12);
    const first = await t.call(
      'FT.AGGREGATE',
      'i',
      '@n:[0 $most]',
      ...'PARAMS 2 most 50 DIALECT 2 LOAD 1 @n WITHCURSOR COUNT 4'.split(' '),
    );
    const changes = ['HSET d:0 n 40', 'DEL d:5', 'HSET d:6 n 99', 'HSET d:7 n 41', 'PEXPIREAT d:8 1'];
    const rows = await readAll(first, () => Promise.all(changes.map((change) => send(change))));
    expect(column(rows, 'n').map(Number)).toEqual([0, 1, 2, 3, 4, 41, 9, 10, 11]);
  });

  test('what changes after the second read is seen too', async () => {
    await fill(16);
    const [, id] = await t.call('FT.AGGREGATE', 'i', '@n:[0 50]', ...'LOAD 1 @n WITHCURSOR COUNT 4'.split(' '));
    const second = await send(`FT.CURSOR READ i ${id}`);
    const changes = ['DEL d:9', 'HSET d:10 n 99', 'DEL d:11', 'HSET d:new n 77', 'HSET d:12 n 42'];
    const rows = await readAll(second, () => Promise.all(changes.map((change) => send(change))));
    expect(column(rows, 'n').map(Number)).toEqual([4, 5, 6, 7, 8, 42, 13, 14, 15]);
  });

  test('a sorted result is paged as it was at first, and LIMIT spans the reads', async () => {
    await fill(12);
    expect(await readAll(await open(' LIMIT 1 6'))).toHaveLength(6);
    expect(await readAll(await open(' SORTBY 1 @n MAX 11'), () => send('DEL d:9'))).toHaveLength(11);
  });

  test('an index has only so many, and they end when idle', async () => {
    await fill(12);
    await send('CONFIG SET search-index-cursor-limit 1');
    const [, id] = await open();
    await expect(open()).rejects.toThrow('INDEX_CURSOR_LIMIT of 1');
    await send(`FT.CURSOR DEL i ${id}`);
    const [, brief] = await open(' MAXIDLE 1');
    await waitFor(() => open().catch(() => false));
    await expect(send(`FT.CURSOR READ i ${brief}`)).rejects.toThrow('Cursor not found');
    await send('CONFIG SET search-index-cursor-limit 128');
  });

  test('one is out of reach of a user who may not read its index, and ends with that index', async () => {
    await fill(12);
    const [, id] = await open();
    await send('FT.CREATE own PREFIX 1 own: SCHEMA n NUMERIC');
    await send('ACL SETUSER guest on nopass ~own:* +@all');
    const guest = await t.connect();
    await guest.call('AUTH', 'guest', 'any');
    await expect(guest.call('FT.AGGREGATE', 'i', '*')).rejects.toThrow('NOPERM');
    await expect(guest.call('FT.CURSOR', 'READ', 'i', id)).rejects.toThrow('NOPERM');
    await expect(guest.call('FT.CURSOR', 'READ', 'own', id)).rejects.toThrow('Cursor not found');
    await send('FT.DROPINDEX i');
    await send('FT.CREATE i SCHEMA n NUMERIC');
    await expect(send(`FT.CURSOR READ i ${id}`)).rejects.toThrow('Cursor not found');
  });
});
