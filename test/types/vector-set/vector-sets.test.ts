// The figures and texts here are Redis 8.8's.
import { describe, expect, test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { useServer } from '../../support/server.ts';
import { embeddings, fp32 } from '../../support/vectors.ts';

const server = useServer();
const { call, raw } = server;
const run = (line) => call(...line.split(' '));

async function addThree() {
  await run('VADD k VALUES 3 3 2 1 a');
  await run('VADD k VALUES 3 1 0 0 b SETATTR {"x":1}');
  await run('VADD k VALUES 3 1 0 1 c CAS SETATTR {"x":2}');
}

test('elements are added, replaced and removed, and the key goes with the last', async () => {
  expect([await run('VADD k VALUES 2 1 0 a SETATTR {}'), await run('VADD k VALUES 2 0 2 a')]).toEqual([1, 0]);
  expect([await run('VEMB k a'), await run('VGETATTR k a'), await run('TYPE k')]).toEqual([
    ['0', '2'],
    '{}',
    'vectorset',
  ]);
  expect([await call('VSETATTR', 'k', 'a', ''), await run('VGETATTR k a'), await run('VSETATTR k b x')]).toEqual([
    1,
    null,
    0,
  ]);
  expect([await run('VISMEMBER k a'), await run('VCARD k'), await run('VDIM k')]).toEqual([1, 1, 2]);
  expect([await run('VREM k a'), await run('VREM k a'), await run('EXISTS k')]).toEqual([1, 0, 0]);
});

test('each quantisation keeps what Redis keeps', async () => {
  await addThree();
  expect(await run('VEMB k a')).toEqual(['3', '2.007874011993408', '0.992125928401947']);
  expect(await run('VEMB k a RAW')).toEqual(['int8', '\x7fU*', '3.7416574954986572', '0.8017836809158325']);
  await run('VADD bits VALUES 5 1 -2 0 4 0 a BIN');
  await run('VADD bits VALUES 5 1 2 0 4 0 b BIN SETATTR zz');
  expect(await run('VEMB bits a')).toEqual(['1', '-1', '-1', '1', '-1']);
  await run('VADD floats VALUES 2 3 4 a NOQUANT');
  await run('VADD floats VALUES 2 3 4.1 b NOQUANT');
  expect(await run('DEBUG DIGEST-VALUE bits floats')).toEqual([
    'af3469005343b6b73aac6cd3a8d9503f435cbe5d',
    '87bce4459a5d975c5f4005cba555693195a1a590',
  ]);
});

test('REDUCE projects what is added and what is sought', async () => {
  await run('VADD k REDUCE 2 VALUES 3 1 0 1 a');
  expect(await run('VEMB k a')).toEqual(['1.154700517654419', '1.154700517654419']);
  expect([await run('VSIM k VALUES 3 1 0 1 WITHSCORES'), await run('VSIM k VALUES 2 1 0')]).toEqual([
    ['a', '1'],
    ['a'],
  ]);
});

test('VSIM gives the nearest first, within COUNT, EPSILON and FILTER', async () => {
  await addThree();
  expect(await run('VSIM k ELE a WITHSCORES COUNT 2')).toEqual(['a', '1', 'b', '0.9006648063659668']);
  expect(await run('VSIM k ELE a EPSILON 0.1 TRUTH')).toEqual(['a', 'b']);
  expect(await run('VSIM k ELE a FILTER .x>1 WITHATTRIBS')).toEqual(['c', '{"x":2}']);
  expect((await run('VSIM k ELE a FILTER .x FILTER-EF 1')).length).toBeLessThan(2);
  await call('HELLO', 3);
  expect(await raw(...'VSIM k ELE a WITHSCORES WITHATTRIBS COUNT 1'.split(' '))).toBe(
    '%1\r\n$1\r\na\r\n*2\r\n,1\r\n_\r\n',
  );
  expect(await raw('VISMEMBER', 'k', 'a')).toBe('#t\r\n');
});

test('a set can be listed, sampled and inspected', async () => {
  await addThree();
  expect([await run('VRANGE k - +'), await run('VRANGE k (a [c 1'), await run('VRANGE k [c (a')]).toEqual([
    ['a', 'b', 'c'],
    ['b'],
    [],
  ]);
  expect((await run('VRANDMEMBER k 9')).sort()).toEqual(['a', 'b', 'c']);
  expect(await run('VRANDMEMBER k -9')).toHaveLength(9);
  expect((await run('VLINKS k a WITHSCORES')).at(-1)).toEqual(['b', '0.9008918404579163', 'c', '0.8772204518318176']);
  expect((await run('VINFO k')).join(' ')).toMatch(
    /^quant-type int8 hnsw-m 16 vector-dim 3 projection-input-dim 0 size 3 max-level \d attributes-count 2 vset-uid \d+ hnsw-max-node-uid 3$/,
  );
});

test.each([
  ['VADD k VALUES 2 1 0 d', 'Vector dimension mismatch - got 2 but set has 3'],
  ['VADD k VALUES 3 1 0 nan d', 'invalid vector specification'],
  ['VADD k VALUES 3 1 0 1', "wrong number of arguments for 'VADD' command"],
  ['VADD k VALUES 3 1 0 1 d Q8 BIN', 'asked quantization mismatch with existing vector set'],
  ['VADD k VALUES 3 1 0 1 d M 32', 'asked M value mismatch with existing vector set'],
  ['VADD k REDUCE 2 VALUES 3 1 0 1 d', 'cannot add projection to existing set without projection'],
  ['VADD new VALUES 1 1 d EF 0', 'invalid EF'],
  [`VADD new FP32 ${'abcd'.repeat(65_537)} d`, 'invalid vector specification'],
  [
    `VADD new REDUCE 4097 FP32 ${'abcd'.repeat(4097)} d`,
    'the dimensions before and after REDUCE may multiply to at most 16777216',
  ],
  ['VSIM k ELE d', 'element not found in set'],
  ['VSIM k ELE a FILTER 1+', 'syntax error in FILTER expression near: 1+'],
  ['VRANGE k + -', "'-' can only be used as first argument, '+' only as second"],
  ['VDIM new', 'key does not exist'],
  ['VCARD', "wrong number of arguments for 'VCARD' command"],
])('bad input changes nothing (%#)', async (line, error) => {
  await addThree();
  const digest = await run('DEBUG DIGEST');
  await expect(run(line)).rejects.toThrow(`ERR ${error}`);
  expect(await run('DEBUG DIGEST')).toBe(digest);
});

describe('a long search', () => {
  const draw = embeddings(4);
  const COUNT = 1500;
  // The long filter makes a search of so few elements take hundreds of milliseconds.
  const search = ['VSIM', 'k', ...fp32(draw()), 'TRUTH', 'COUNT', 3, 'FILTER', `.n >= 0 ${'+ 0'.repeat(10_000)}`];

  async function startSearches(count) {
    const add = (_, index) => ['VADD', 'k', ...fp32(draw()), index, 'EF', 16, 'SETATTR', `{"n":${index}}`];
    await server.client.pipeline(Array.from({ length: COUNT }, add));
    const nearest = await call(...search.slice(0, 4), 'TRUTH', 'COUNT', 4);
    const clients = await Promise.all(Array.from({ length: count }, server.connect));
    return { nearest, clients };
  }

  async function whileSearching(client, ...commands) {
    const reply = client.call(...search, 'EF', COUNT).catch(({ message }) => message);
    await waitFor(async () => (await server.client.info('clients')).blocked_clients > 0);
    await server.client.pipeline(commands);
    return reply;
  }

  test('lets other clients change the set, and leaves out what they removed', async () => {
    const { nearest, clients } = await startSearches(1);
    const changes = [
      ['VREM', 'k', nearest[0]],
      ['VSETATTR', 'k', nearest[1], '{}'],
      ['VADD', 'k', ...search.slice(2, 4), 'new', 'SETATTR', '{"n":0}'],
    ];
    expect((await whileSearching(clients[0], ...changes)).sort()).toEqual(['new', ...nearest.slice(2)].sort());
  });

  test.each([
    [['DEL', 'k'], []],
    [['SET', 'k', 'v'], expect.stringMatching(/^WRONGTYPE/)],
  ])('answers for the value that %j leaves', async (command, expected) => {
    const { clients } = await startSearches(1);
    const reply = await whileSearching(clients[0], command);
    expect(reply).toEqual(expected);
  });

  test('takes its turn among many, also when their clients leave, and does not pause in a transaction', async () => {
    const { nearest, clients } = await startSearches(20);
    for (const client of clients.slice(0, 18)) client.send(...search, 'EF', COUNT);
    await waitFor(async () => Number((await server.client.info('clients')).blocked_clients) === 18);
    const replies = Promise.all(clients.slice(18).map((client) => client.call(...search)));
    await waitFor(async () => Number((await server.client.info('clients')).blocked_clients) > 18);
    for (const client of clients.slice(0, 18)) client.close();
    const best = nearest.slice(0, 3);
    expect(await replies).toEqual([best, best]);
    expect((await server.client.pipeline([['MULTI'], search, ['EXEC']]))[2]).toEqual([best]);
  });
});
