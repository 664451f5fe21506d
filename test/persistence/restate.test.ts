import { expect, test } from 'vitest';
import { OutOfMemory } from '../../src/core/memory/ref.ts';
import { boot, folderForTest } from './rig.ts';

const [A, B, C] = ['a', 'b', 'c'].map((letter) => letter.repeat(300));
const DATA = [
  'SET string old',
  'HSET hash f 1 g 2',
  'SADD set 1 2',
  'ZADD sorted 1 x 2 y',
  `RPUSH list ${A}`,
  'XADD stream 1 f v',
  'XADD stream 2 f v',
  'XGROUP CREATE stream group 0',
  'PFADD counter x',
  'BF.RESERVE filter 0.01 2',
  'PEXPIREAT hash 99999999999999',
];
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join(' ');

/** Makes every allocation fail from the nth on, until the returned function is called. */
function starve({ arena }, nth) {
  const { allocate } = arena;
  let left = nth;
  arena.allocate = (sizeBytes) => {
    if (--left <= 0) throw new OutOfMemory();
    return allocate.call(arena, sizeBytes);
  };
  return () => delete arena.allocate;
}

test('whichever allocation of a write is refused, the AOF has what the server has', async () => {
  const server = await boot(folderForTest(), { appendonly: 'yes', save: '' });
  const run = (line) => server.call(...line.split(' '));
  const differences = [];
  for (const line of [
    `MSET string ${A} new ${B} hash ${C}`,
    `MSETEX 2 string ${A} new ${B} PXAT 99999999999999`,
    `HSET hash f ${A} h ${B} i ${C}`,
    `HSET new f 1 h ${B} i ${C}`,
    `HSETEX hash PXAT 99999999999999 FIELDS 2 f 3 h ${B}`,
    `SADD set 3 x ${A} ${B}`,
    `ZADD sorted 3 x 4 ${A} 5 ${B}`,
    `RPUSH list ${B} ${C} ${'d'.repeat(9000)}`,
    'LMOVE list new LEFT LEFT',
    'SMOVE set new 1',
    'ZUNIONSTORE string 2 sorted set',
    `XADD new 1 f ${A}`,
    'XREADGROUP GROUP group reader STREAMS stream >',
    `PFADD counter ${many(200, String)}`,
    `BF.MADD filter ${many(40, String)}`,
    'BITFIELD string SET u8 0 1 SET u8 8000 1',
    'RENAME hash string',
  ]) {
    for (let nth = 1, isRefused = true; isRefused; nth++) {
      for (const setup of ['FLUSHALL', ...DATA]) run(setup);
      const feed = starve(server.core.store, nth);
      isRefused = /^OOM/.test(run(line));
      feed();
      const digest = server.digest();
      run('DEBUG LOADAOF');
      if (server.digest() !== digest) differences.push(`${line.slice(0, 20)} at ${nth}`);
    }
  }
  expect(differences).toEqual([]);
});
