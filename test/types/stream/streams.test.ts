import { describe, expect, test } from 'vitest';
import { Args } from '../../../src/core/command/args.ts';
import { readingCommands } from '../../../src/types/stream/commands/reading.ts';
import { waitFor } from '../../support/process.ts';
import { useServer } from '../../support/server.ts';

const MAX = '18446744073709551615';
const server = useServer();
const say = (line) => server.call(...line.split(' '));
const entry = (ms) => [`${ms}-0`, ['f', `v${ms}`]];
const pairs = (flat) => Object.fromEntries(flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]])));

/** Entries 1-0 to `count`-0, and a group g that has read none. */
async function fill(count) {
  await server.client.pipeline(Array.from({ length: count }, (_, index) => ['XADD', 's', ...entry(index + 1).flat()]));
  await say('XGROUP CREATE s g 0 MKSTREAM');
}

describe('entries', () => {
  test('ids come from the clock, and go on rising when it is behind', async () => {
    const before = Date.now();
    expect(Number.parseInt(await say('XADD s * f v'), 10)).toBeGreaterThanOrEqual(before - 1);
    await say(`XADD s 9007199254740993-${MAX} f v`);
    await expect(say('XADD s 9007199254740993-* f v')).rejects.toThrow('equal or smaller');
    expect(await say('XADD s * f v')).toBe('9007199254740994-0');
    await say(`XADD s ${MAX}-${MAX} f v`);
    await expect(say('XADD s * f v')).rejects.toThrow('exhausted');
  });

  test.each([
    ['XADD s 0-0 f v', 'must be greater than 0-0'],
    ['XADD s 1-x f v', 'Invalid stream ID'],
    ['XADD s 18446744073709551616 f v', 'Invalid stream ID'],
    ['XADD s * f v g', 'wrong number of arguments'],
    ['XADD s MAXLEN 1 MINID 1 * f v', 'not compatible'],
    ['XADD s MAXLEN 1 LIMIT 1 * f v', 'without the special ~'],
    ['XGROUP CREATE s g x MKSTREAM', 'Invalid stream ID'],
    ['XREADGROUP GROUP g c STREAMS s >', "NOGROUP No such key 's' or consumer group 'g' in XREADGROUP"],
    ['XREAD STREAMS s t 0', "Unbalanced 'xread'"],
    ['XDELEX s IDS 2 1', 'must match the number'],
  ])('%s is refused and creates nothing', async (line, error) => {
    await expect(say(line)).rejects.toThrow(error);
    expect(await say('EXISTS s')).toBe(0);
  });

  test('ranges cross nodes in both directions, and pass over deleted entries', async () => {
    await fill(250);
    expect(await say('XDEL s 100 101 101 999')).toBe(2);
    expect(await say('XRANGE s (98 102')).toEqual([99, 102].map(entry));
    expect(await say('XREVRANGE s (103-0 - COUNT 2')).toEqual([102, 99].map(entry));
    expect(await say('XRANGE s - + COUNT 0')).toBe(null);
  });

  test('an approximate trim removes whole nodes only, and an emptied stream stays', async () => {
    await fill(250);
    const trims = ['MAXLEN ~ 10 LIMIT 99', 'MAXLEN ~ 60', 'MINID 120', 'MAXLEN 0'];
    expect(await Promise.all(trims.map((trim) => say(`XTRIM s ${trim}`)))).toEqual([0, 100, 19, 131]);
    expect(await say('TYPE s')).toBe('stream');
  });

  test('entries stay in order when XSETID goes back past trimmed ones', async () => {
    await fill(5);
    for (const line of ['XDEL s 5', 'XSETID s 5 MAXDELETEDID 0-1', 'XSETID s 4', 'XADD s 4-1 a b']) await say(line);
    expect(await say('XRANGE s 4 4')).toEqual([entry(4), ['4-1', ['a', 'b']]]);
  });

  test('XREAD gives a map in RESP3, and "+" is the last entry that is left', async () => {
    await fill(3);
    await say('XDEL s 3');
    await say('HELLO 3');
    expect(await server.raw('XREAD', 'STREAMS', 's', 'missing', '+', '+')).toBe(
      '%1\r\n$1\r\ns\r\n*1\r\n*2\r\n$3\r\n2-0\r\n*2\r\n$1\r\nf\r\n$2\r\nv2\r\n',
    );
  });

  test('a group named STREAMS does not hide the keys', () => {
    const { findKeys } = readingCommands().find(({ name }) => name === 'xreadgroup');
    const args = Args.of('XREADGROUP COUNT 1 GROUP streams streams STREAMS a b > >'.split(' '));
    expect(findKeys(args).map(({ index }) => args.text(index))).toEqual(['a', 'b']);
  });
});

describe('groups', () => {
  test('each entry goes to one consumer, and is pending until acknowledged', async () => {
    await fill(3);
    expect(await say('XREADGROUP GROUP g bob COUNT 2 STREAMS s >')).toEqual([['s', [1, 2].map(entry)]]);
    expect(await say('XREADGROUP GROUP g ann STREAMS s >')).toEqual([['s', [entry(3)]]]);
    expect(await say('XACK s g 1 1')).toBe(1);
    expect((await say('XPENDING s g')).flat(2)).toEqual([2, '2-0', '3-0', 'ann', '1', 'bob', '1']);
    await say('XDEL s 2');
    expect(await say('XREADGROUP GROUP g bob STREAMS s 0')).toEqual([['s', [['2-0', null]]]]);
  });

  test('claims take idle entries only, count deliveries and drop what was deleted', async () => {
    await fill(4);
    await say('XREADGROUP GROUP g a STREAMS s >');
    await say('XCLAIM s g a 0 2 3 4 IDLE 7200000 JUSTID');
    await say('XDEL s 2');
    expect(await say('XAUTOCLAIM s g b 3600000 - COUNT 2')).toEqual(['4-0', [entry(3)], ['2-0']]);
    expect(await say('XCLAIM s g b 3600000 1 4 RETRYCOUNT 9')).toEqual([entry(4)]);
    const pending = await say('XPENDING s g - + 10');
    expect(pending.map(([id, name, , count]) => `${id} ${name} ${count}`)).toEqual(['1-0 a 1', '3-0 b 2', '4-0 b 9']);
  });

  test('lag is unknown while a deleted entry lies ahead', async () => {
    const progress = async () => (await say('XINFO GROUPS s'))[0].filter((_, at) => at === 9 || at === 11);
    await fill(5);
    await say('XREADGROUP GROUP g c COUNT 1 STREAMS s >');
    expect(await progress()).toEqual([1, 4]);
    await say('XDEL s 3');
    expect(await progress()).toEqual([1, null]);
    await say('XREADGROUP GROUP g c STREAMS s >');
    expect(await progress()).toEqual([5, 0]);
  });

  test('ACKED spares what any group awaits, and DELREF clears every reference', async () => {
    await fill(4);
    await say('XGROUP CREATE s h 0');
    for (const group of ['g', 'h']) await say(`XREADGROUP GROUP ${group} c COUNT 3 STREAMS s >`);
    expect(await say('XACKDEL s g ACKED IDS 2 1 4')).toEqual([2, -1]);
    expect(await say('XACKDEL s h ACKED IDS 1 1')).toEqual([1]);
    expect(await say('XDELEX s DELREF IDS 2 2 2')).toEqual([1, -1]);
    expect(await say('XTRIM s MAXLEN 0 ACKED')).toBe(0);
    expect((await say('XPENDING s h'))[0]).toBe(1);
  });

  test('XINFO STREAM FULL lists up to COUNT of everything', async () => {
    await fill(3);
    await say('XCLAIM s g c 0 1 2 TIME 5 FORCE JUSTID');
    const info = pairs(await say('XINFO STREAM s FULL COUNT 1'));
    const group = pairs(info.groups[0]);
    expect(info).toMatchObject({ length: 3, 'recorded-first-entry-id': '1-0', entries: [entry(1)] });
    expect(group).toMatchObject({ 'entries-read': null, lag: 3, 'pel-count': 2, pending: [['1-0', 'c', 5, 1]] });
    expect(pairs(group.consumers[0])).toMatchObject({ name: 'c', pending: [['1-0', 5, 1]] });
  });
});

describe('blocking', () => {
  /** Resolves once the command is waiting, to its client. */
  async function block(line, blockedCount = 1) {
    const client = await server.connect();
    client.send(...line.split(' '));
    await waitFor(async () => (await server.client.info('clients')).blocked_clients === String(blockedCount));
    return client;
  }

  test('every XREAD gets the new entry, and the first consumer of a group', async () => {
    await fill(1);
    await say('XGROUP SETID s g $');
    const reader = await block('XREAD BLOCK 0 STREAMS s $');
    const first = await block('XREADGROUP GROUP g a BLOCK 0 STREAMS s >', 2);
    const second = await block('XREADGROUP GROUP g b BLOCK 0 STREAMS s >', 3);
    await say('XADD s 2 f v2');
    await say('XADD s 3 f v3');
    const replies = await Promise.all([reader, first, second].map((client) => client.read()));
    expect(replies).toEqual([2, 2, 3].map((ms) => [['s', [entry(ms)]]]));
  });

  test('a consumer that an entry passes by keeps its turn, and is created again if it was deleted', async () => {
    await fill(0);
    const consumers = [];
    for (const name of 'abc')
      consumers.push(await block(`XREADGROUP GROUP g ${name} BLOCK 0 STREAMS s >`, consumers.length + 1));
    await say('XGROUP DELCONSUMER s g c');
    await say('XADD s 1 f v1');
    expect(await say('XINFO CONSUMERS s g')).toHaveLength(3);
    await say('XADD s 2 f v2');
    await say('XADD s 3 f v3');
    const replies = await Promise.all(consumers.map((client) => client.read()));
    expect(replies).toEqual([1, 2, 3].map((ms) => [['s', [entry(ms)]]]));
  });

  test.each([
    ['XGROUP DESTROY s g', 'NOGROUP'],
    ['DEL s', 'NOGROUP'],
    ['SET s text', 'WRONGTYPE'],
  ])('%s ends the wait of a consumer with %s', async (line, error) => {
    await fill(0);
    const consumer = await block('XREADGROUP GROUP g c BLOCK 0 STREAMS s >');
    await say(line);
    await expect(consumer.read()).rejects.toThrow(error);
  });

  test('a wait that times out gives a null array', async () => {
    expect(await server.raw('XREAD', 'BLOCK', 1, 'STREAMS', 's', '$')).toBe('*-1\r\n');
  });
});
