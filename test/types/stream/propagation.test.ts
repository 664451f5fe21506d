import { expect, test } from 'vitest';
import { ClientFlag } from '../../../src/core/clients/client.ts';
import { createRig } from './rig.ts';

/** Entries 1 to 7. Group g has read up to 4, and consumer c has 2 and 3 pending. */
function createStream(clientFlags = ClientFlag.None) {
  const run = createRig(clientFlags);
  for (let id = 1; id <= 7; id++) run(['XADD', 's', String(id), 'f', 'v']);
  const say = (line) => {
    const { events, writes } = run(line.split(' '));
    return [events.join(' '), ...writes.map((write) => write.join(' '))];
  };
  for (const line of ['XGROUP CREATE s g 0', 'XREADGROUP GROUP g c COUNT 4 STREAMS s >', 'XACK s g 1 4']) say(line);
  return say;
}

const claim = (consumer, id, time, count, lastId = '4-0') =>
  `XCLAIM s g ${consumer} 0 ${id} TIME ${time} RETRYCOUNT ${count} FORCE JUSTID LASTID ${lastId}`;

test.each(
  [
    ['XADD s * f v', 'xadd', 'XADD s 1000-0 f v'],
    ['XADD s NOMKSTREAM MAXLEN 2 7-* f v', 'xadd xtrim', 'XADD s NOMKSTREAM MAXLEN 2 7-1 f v'],
    ['XADD s MAXLEN ~ 4 LIMIT 50 8 f v', 'xadd xtrim', 'XADD s MAXLEN = 5 8-0 f v'],
    ['XADD s KEEPREF MINID ~ 6 8 f v', 'xadd xtrim', 'XADD s MINID = 4-0 8-0 f v'],
    ['XADD s DELREF MAXLEN 6 8 f v', 'xadd xtrim', 'XADD s 8-0 f v', 'XTRIM s MINID = 2-1', 'XACK s g 2-0'],
    ['XADD missing NOMKSTREAM * f v', ''],
    ['XTRIM s MAXLEN ~ 6', ''],
    ['XTRIM s MINID ~ 9', 'xtrim', 'XTRIM s MINID = 18446744073709551615-18446744073709551615'],
    ['XTRIM s MAXLEN 0 ACKED', 'xtrim', 'XTRIM s MINID = 1-1', 'XDEL s 4-0', 'XSETID s 7-0 MAXDELETEDID 0-1'],
    ['XDELEX s DELREF IDS 2 2 9', 'xdel', 'XACK s g 2-0', 'XDEL s 2-0'],
    ['XDELEX s ACKED IDS 2 2 5', ''],
    ['XACKDEL s g ACKED IDS 2 1 3', 'xdel', 'XACK s g 3-0', 'XDEL s 3-0'],
    ['XACK s g 1', ''],
    ['XSETID s 9', 'xsetid', 'XSETID s 9'],
    ['XREADGROUP GROUP g c COUNT 1 STREAMS s >', '', claim('c', '5-0', 1000, 1), 'XGROUP SETID s g 5-0 ENTRIESREAD 5'],
    [
      'XREADGROUP GROUP g d NOACK STREAMS s >',
      'xgroup-createconsumer',
      'XGROUP SETID s g 7-0 ENTRIESREAD 7',
      'XGROUP CREATECONSUMER s g d',
    ],
    ['XREADGROUP GROUP g c STREAMS s 0', ''],
    ['XCLAIM s g d 0 2 IDLE 300 LASTID 6', 'xgroup-createconsumer', claim('d', '2-0', 700, 2, '6-0')],
    ['XCLAIM s g c 5 2 LASTID 6', '', 'XGROUP SETID s g 6-0 ENTRIESREAD 4'],
    ['XAUTOCLAIM s g c 0 (2 JUSTID', '', claim('c', '3-0', 1000, 1)],
    ['XGROUP CREATE new g $ MKSTREAM', 'new xgroup-create', 'XGROUP CREATE new g $ MKSTREAM'],
    ['XGROUP CREATECONSUMER s g c', ''],
    ['XGROUP DELCONSUMER s g c', 'xgroup-delconsumer', 'XGROUP DELCONSUMER s g c'],
    ['XGROUP DESTROY s g', 'xgroup-destroy', 'XGROUP DESTROY s g'],
  ].map(([line, ...effects]) => [line, effects]),
)('%s has its events, and is propagated as its outcome', (line, effects) => {
  expect(createStream()(line)).toEqual(effects);
});

test('claiming an entry that was deleted is propagated, so that a replica drops it too', () => {
  const say = createStream();
  say('XDEL s 2');
  expect(say('XAUTOCLAIM s g c 5 0')).toEqual(['', claim('c', '2-0', 1000, 1)]);
});

test('the LIMIT that Redis leaves in an exact trim is ignored from a master, and refused from a client', () => {
  expect(createStream(ClientFlag.Master)('XTRIM s MAXLEN = 1 LIMIT 2')).toEqual(['xtrim', 'XTRIM s MAXLEN = 1']);
  expect(createStream()('XTRIM s MAXLEN = 1 LIMIT 2')).toEqual(['']);
});
