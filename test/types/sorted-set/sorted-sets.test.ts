import { beforeEach, describe, expect, test } from 'vitest';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { listpack } from '../../persistence/rdb/old-forms.ts';
import { useServer } from '../../support/server.ts';

const server = useServer();
const run = (line) => server.call(...line.split(' '));
const text = async (line) => [await run(line)].flat(3).join(' ');

describe.each([
  ['listpack', 128],
  ['skiplist', 0],
])('a sorted set kept as a %s', (encoding, entries) => {
  beforeEach(async () => {
    await run(`CONFIG SET zset-max-listpack-entries ${entries}`);
    await run('ZADD z 1 a 2 b 2 c 3.5 d inf e');
  });

  test('ZADD follows its conditions, and counts changes only with CH', async () => {
    expect(await run('ZADD z NX 9 a 0 new')).toBe(1);
    expect(await run('ZADD z XX CH 9 a 1 absent')).toBe(1);
    expect(await run('ZADD z GT CH 1 b 3 c')).toBe(1);
    expect(await run('ZADD z LT INCR 1 b')).toBeNull();
    expect(await run('ZINCRBY z 0.1 b')).toBe('2.1');
    expect(await text('ZRANGE z 0 -1 WITHSCORES')).toBe('new 0 b 2.1 c 3 d 3.5 a 9 e inf');
    expect(await run('ZADD missing XX 1 a')).toBe(0);
    expect(await run('EXISTS missing')).toBe(0);
  });

  test.each([
    ['ZADD z 7 a x b', 'not a valid float'],
    ['ZADD z NX GT 1 a', 'GT, LT, and/or NX'],
    ['ZINCRBY z -inf e', 'not a number (NaN)'],
    ['ZREMRANGEBYSCORE z 0 nan', 'min or max is not a float'],
    ['ZRANGESTORE z z 0 1 LIMIT 0 1', 'LIMIT is only supported'],
    ['ZDIFFSTORE z 1 z WEIGHTS 1', 'syntax error'],
    ['ZSCAN z 0 NOVALUES', 'can only be used in HSCAN'],
  ])('%s is refused and changes nothing', async (line, message) => {
    await expect(run(line)).rejects.toThrow(message);
    expect(await text('ZRANGE z 0 -1 WITHSCORES')).toBe('a 1 b 2 c 2 d 3.5 e inf');
  });

  test('ranges go by rank, score or member, in either direction', async () => {
    expect(await text('ZREVRANGE z 1 -3')).toBe('d c');
    expect(await text('ZRANGE z (1 +inf BYSCORE LIMIT 1 2')).toBe('c d');
    expect(await text('ZREVRANGEBYSCORE z (inf 2 LIMIT 1 -1')).toBe('c b');
    expect(await text('ZRANGEBYSCORE z -inf +inf LIMIT -1 2')).toBe('');
    expect(await text('ZRANGE z [d (a BYLEX REV')).toBe('d c b');
    expect(await run('ZCOUNT z 2 2')).toBe(2);
    expect(await run('ZREVRANK z b WITHSCORE')).toEqual([3, '2']);
  });

  test('the key goes with its last member', async () => {
    expect(await run('ZREMRANGEBYRANK z -2 -1')).toBe(2);
    expect(await run('ZREM z a absent')).toBe(1);
    expect(await text('ZMPOP 2 missing z MAX COUNT 9')).toBe('z c 2 b 2');
    expect(await run('EXISTS z')).toBe(0);
  });

  test('RESP3 has doubles, and pairs where a count was given', async () => {
    await run('HELLO 3');
    expect(await server.raw('ZPOPMIN', 'z')).toBe('*2\r\n$1\r\na\r\n,1\r\n');
    expect(await server.raw('ZPOPMAX', 'z', 1)).toBe('*1\r\n*2\r\n$1\r\ne\r\n,inf\r\n');
  });

  test('unions, intersections and differences take plain sets, and may overwrite an input', async () => {
    await run('SADD s a e x');
    expect(await text('ZINTER 2 z s WEIGHTS 0 5 WITHSCORES')).toBe('e 0 a 5');
    expect(await text('ZINTER 2 z s AGGREGATE COUNT WITHSCORES')).toBe('a 2 e 2');
    expect(await text('ZDIFF 2 z s')).toBe('b c d');
    expect(await text('ZDIFF 2 s z')).toBe('x');
    expect(await run('ZINTERCARD 2 z s LIMIT 1')).toBe(1);
    expect(await run('ZUNIONSTORE z 2 z s AGGREGATE MIN')).toBe(6);
    expect(await text('ZRANGE z 0 2 WITHSCORES')).toBe('a 1 e 1 x 1');
    expect(await run('OBJECT ENCODING z')).toBe(encoding);
    expect(await run('ZINTERSTORE z 2 z missing')).toBe(0);
    expect(await run('EXISTS z')).toBe(0);
  });

  test('random picks differ unless the count is negative', async () => {
    expect(new Set(await run('ZRANDMEMBER z 4')).size).toBe(4);
    expect([...new Set(await run('ZRANDMEMBER z -500'))].sort().join('')).toBe('abcde');
    expect(await text('ZRANDMEMBER z 9')).toBe('e d c b a');
  });

  test('ZSCAN prints scores as Redis does for this encoding', async () => {
    await run('ZADD z 0.1 tenth');
    expect(await text('ZSCAN z 0 MATCH t*')).toBe(`0 tenth ${entries > 0 ? '0.1' : '0.10000000000000001'}`);
  });

  test('blocking pops are served in the order in which they began to wait', async () => {
    const waits = [];
    for (const line of ['BZPOPMAX other queue 0', 'BZMPOP 0 1 queue MIN COUNT 5']) {
      const client = await server.connect();
      waits.push(client.call(...line.split(' ')));
      await expect.poll(async () => (await server.client.info('clients')).blocked_clients).toBe(String(waits.length));
    }
    await run('ZRANGESTORE queue z 0 2');
    expect((await Promise.all(waits)).map((reply) => reply.flat(2).join(' '))).toEqual(['queue c 2', 'queue a 1 b 2']);
    expect(await run('BZPOPMIN queue 0.01')).toBeNull();
  });
});

test('a set outgrows its listpack by a long member or by their number', async () => {
  await run('CONFIG SET zset-max-listpack-entries 2');
  await run(`ZADD long 1 ${'x'.repeat(64)}`);
  await run('ZADD many 1 a 2 b');
  const encodings = () => Promise.all(['long', 'many'].map((key) => run(`OBJECT ENCODING ${key}`)));
  expect(await encodings()).toEqual(['listpack', 'listpack']);
  await run(`ZADD long 1 ${'x'.repeat(65)}`);
  await run('ZADD many 3 c');
  expect(await encodings()).toEqual(['skiplist', 'skiplist']);
});

test.each([2, 3])('ranges of a tree are in RESP%i what those of a listpack are, byte for byte', async (protocol) => {
  const scores = ['-inf', -1e300, -2.5, 0, 1e-7, 0.1, 3, 2 ** 53, 1e17, 'inf'];
  const members = Array.from({ length: 120 }, (_, index) =>
    `${index}`.padEnd([3, 254, 255, 300][index % 29] ?? 5, 'x'),
  );
  const pairs = members.flatMap((member, index) => [scores[index % scores.length], member]);
  for (const [key, entries] of Object.entries({ listpack: 128, skiplist: 0 })) {
    await run(`CONFIG SET zset-max-listpack-entries ${entries} zset-max-listpack-value 400`);
    await server.call('ZADD', key, ...pairs);
    expect(await run(`OBJECT ENCODING ${key}`)).toBe(key);
  }
  await run('CONFIG SET zset-max-listpack-value 64');
  await run(`HELLO ${protocol}`);
  for (const span of ['0 -1', '0 2', '17 95', '40 44']) {
    for (const options of ['', ' REV', ' WITHSCORES', ' REV WITHSCORES']) {
      const range = (key) => server.raw('ZRANGE', key, ...`${span}${options}`.split(' '));
      expect(await range('skiplist'), span + options).toBe(await range('listpack'));
    }
  }
});

test('scores that another server spelt at length are answered in short, wherever the key goes', async () => {
  await run('CONFIG SET zset-max-listpack-entries 128');
  const rows = listpack('a', '0.10000000000000001', 'b', '0.5', 'c', '2.50', 'd', 7);
  const payload = `${String.fromCharCode(RdbType.SortedSetListpack, rows.length)}${rows}\x0b${'\0'.repeat(9)}`;
  await server.call('RESTORE', 'z', 0, payload);
  for (const line of ['ZADD z 8 e', 'EXPIRE z 100', 'RENAME z renamed', 'COPY renamed copy']) await run(line);
  for (const key of ['renamed', 'copy'])
    expect(await text(`ZRANGE ${key} 0 -1 WITHSCORES`)).toBe('a 0.1 b 0.5 c 2.5 d 7 e 8');
});

test.each([
  ['d long 0 -1', '0'],
  ['d long 0 -1 REV', '-0'],
  ['d many 0 -1', '-0'],
  ['d many -inf inf BYSCORE', '0'],
  ['d many inf -inf BYSCORE REV', '-0'],
])('ZRANGESTORE %s keeps the sign of zero only once it has outgrown a listpack', async (words, score) => {
  await run('CONFIG SET zset-max-listpack-entries 3');
  await run('ZADD many 1 b 2 c 3 d 4 e');
  await run(`ZADD long 1 ${'x'.repeat(65)}`);
  for (const key of ['many', 'long']) await run(`ZADD ${key} -0 a`);
  await run(`ZRANGESTORE ${words}`);
  expect(await run('ZSCORE d a')).toBe(score);
});
