import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ClientFlag } from '../../../src/core/clients/client.ts';
import { waitFor } from '../../support/process.ts';
import { ON_CORE, useServer } from '../../support/server.ts';
import { createRig } from './rig.ts';

const server = useServer(ON_CORE);
const say = (line) => server.call(...line.split(' '));
const versionOf = async (key) => (await server.call('DUMP', key)).at(-10).charCodeAt(0);
const idsOf = (reply) => reply[0][1].map(([id]) => id);

test('a repeated XADD adds nothing while its id is remembered', async () => {
  const first = await say('XADD s IDMP p 1 * f v');
  const automatic = await say('XADD s IDMPAUTO p * a 1 b 2');
  expect([await say('XADD s IDMP p 1 * f w'), await say('XADD s IDMPAUTO p * b 2 a 1')]).toEqual([first, automatic]);
  await say('XCFGSET s IDMP-MAXSIZE 1');
  for (const id of [1, 1, 2, 1]) await say(`XADD s IDMP p ${id} * f v`);
  expect(await say('XLEN s')).toBe(5);
});

test('records expire by the time of their entries', async () => {
  for (const line of ['XADD s 1-1 f v', 'XIDMPRECORD s p old 1-1', 'XADD s IDMP q new * f v']) await say(line);
  // A stream with no record left must not keep the others waiting.
  for (const line of ['XADD t 1-1 f v', 'XCFGSET t IDMP-MAXSIZE 1']) await say(line);
  const producerCount = (info) => info[info.indexOf('pids-tracked') + 1];
  await waitFor(async () => producerCount(await say('XINFO STREAM s')) === 1);
});

test("a duplicate in a master's stream never becomes an entry, and an entry there is never taken for one", () => {
  const run = createRig(ClientFlag.Master);
  for (const line of ['IDMP p 1 5-0', 'IDMP p 1 6-0', 'IDMP p 2 *']) run(['XADD', 's', ...line.split(' '), 'f', 'v']);
  expect(run(['XADD', 's', '6-*', 'f', 'v']).writes).toEqual([['XADD', 's', '6-1', 'f', 'v']]);
});

test('CLAIM takes released entries in order of release, then idle ones, then new ones', async () => {
  await say('XGROUP CREATE s g 0 MKSTREAM');
  for (const id of [1, 2, 3, 4]) await say(`XADD s ${id} f v`);
  await say('XREADGROUP GROUP g c COUNT 3 STREAMS s >');
  await say('XNACK s g FAIL IDS 2 3 1');
  await server.call('RESTORE', 'copy', 0, await say('DUMP s'));
  expect(idsOf(await say('XREADGROUP GROUP g d CLAIM 3600000 STREAMS s >'))).toEqual(['3-0', '1-0', '4-0']);
  expect(idsOf(await say('XREADGROUP GROUP g d CLAIM 0 STREAMS copy >'))).toEqual(['3-0', '1-0', '2-0', '4-0']);
});

test('a blocked CLAIM wakes when an entry has lain idle long enough', async () => {
  for (const line of ['XADD s 1 f v', 'XGROUP CREATE s g 0', 'XREADGROUP GROUP g c STREAMS s >']) await say(line);
  const [[, [[id, , idleMs, deliveryCount]]]] = await say('XREADGROUP GROUP g d BLOCK 0 CLAIM 50 STREAMS s >');
  expect([id, idleMs >= 50, deliveryCount]).toEqual(['1-0', true, 1]);
});

test('a stream is saved in the oldest version that holds it', async () => {
  const versions = [];
  for (const line of [
    'XADD s 1 f v',
    'XGROUP CREATE s g 0',
    'XREADGROUP GROUP g c CLAIM 0 STREAMS s >',
    'XNACK s g FAIL IDS 1 1',
    'XACK s g 1',
    'XADD s IDMPAUTO p * f v',
  ]) {
    await say(line);
    versions.push(await versionOf('s'));
  }
  expect(versions).toEqual([11, 11, 11, 14, 11, 13]);
});

const SHAPES = {
  plain: ['XADD # 1 f v', 'XADD # 2 f v', 'XDEL # 2'],
  empty: ['XADD # MAXLEN 0 7 f v'],
  grouped: ['XADD # 3 f v', 'XGROUP CREATE # g 0', 'XREADGROUP GROUP g c STREAMS # >'],
  configured: ['XADD # 4 f v', 'XCFGSET # IDMP-MAXSIZE 7'],
  released: ['XADD # 5 f v', 'XGROUP CREATE # g 0', 'XREADGROUP GROUP g c STREAMS # >', 'XNACK # g FAIL IDS 1 5'],
};

test.each([
  ['0011', ['plain', 'empty', 'grouped']],
  ['0013', ['plain', 'empty', 'grouped', 'configured']],
  ['0014', Object.keys(SHAPES)],
])(
  'streams that are loaded one after another share nothing, and are saved again as RDB %s',
  async (version, shapes) => {
    const keys = shapes.flatMap((shape) => Array.from({ length: 20 }, (_, index) => `${shape}:${index}`));
    for (const key of keys) for (const line of SHAPES[key.split(':')[0]]) await say(line.replace('#', key));
    const describeAll = () => server.client.pipeline(keys.map((key) => ['XINFO', 'STREAM', key, 'FULL']));
    const before = await describeAll();
    await say('DEBUG RELOAD');
    await say('SAVE');
    const [, dir] = await say('CONFIG GET dir');
    expect(readFileSync(join(dir, 'dump.rdb'), 'latin1').slice(5, 9)).toBe(version);
    expect(await describeAll()).toEqual(before);
  },
);

test('a read of history turns CLAIM off for the streams after it', async () => {
  for (const line of ['XGROUP CREATE a g 0 MKSTREAM', 'XGROUP CREATE b g 0 MKSTREAM', 'XADD b 1 f v']) await say(line);
  const entry = ['1-0', ['f', 'v']];
  expect((await say('XREADGROUP GROUP g c CLAIM 0 STREAMS a b 0 >'))[1]).toEqual(['b', [entry]]);
  expect(await say('XREADGROUP GROUP g d CLAIM 0 STREAMS a b 0 >')).toEqual([['a', []]]);
  const [claimed] = await say('XREADGROUP GROUP g d CLAIM 0 STREAMS b a > 0');
  expect(claimed).toEqual(['b', [[...entry, expect.any(Number), 1]]]);
});

test('neither a trim nor a load leaves a node without live entries, which Redis would refuse', async () => {
  const withSuchNode =
    'FQEQAAAAAAAAAAEAAAAAAAAAAMMkKBMoAAAADwAAAQIBAQGBZgIAAQMBACABA4F2AgQgCgABwAoA/wACAAAAAgACAAsAFL/XtHMCHaw=';
  await server.call('RESTORE', 'loaded', 0, atob(withSuchNode));
  for (const key of ['KEEPREF', 'DELREF', 'ACKED']) {
    for (const line of [`XADD ${key} 1 f v`, `XADD ${key} 2 f v`, `XDEL ${key} 2`]) await say(line);
    expect(await say(`XTRIM ${key} MINID 2 ${key}`)).toBe(1);
    expect(await say(`DUMP ${key}`)).toBe(await say('DUMP loaded'));
  }
  const info = (await say('XINFO STREAM loaded')).join(' ');
  expect(info).toMatch(
    /^length 0 radix-tree-keys 0 .* last-generated-id 2-0 max-deleted-entry-id 2-0 entries-added 2 /,
  );
});
