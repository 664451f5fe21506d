import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { ModuleWriter } from '../../../src/core/rdb/module-values.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { Random } from '../../../src/numbers/random.ts';
import { afterRestart, boot, folderForTest } from '../../persistence/rig.ts';
import { embeddings, fp32 } from '../../support/vectors.ts';

/** A payload of module items: strings, and integers. */
function payloadOf(items) {
  const out = new RdbWriter({ compresses: false, hasChecksum: true });
  out.byte(RdbType.Module);
  const writer = new ModuleWriter(out, { name: 'vectorset', version: 0 });
  for (const item of items.flat(3)) {
    if (typeof item === 'string') writer.string(Slice.of(item));
    else writer.integer(item);
  }
  writer.end();
  out.raw(Slice.of('\x0b\0'));
  return out.takeWithChecksum().toString();
}

const FLOATS_OF_ONE = 0x3f80_0000_3f80_0000n;
function element(name, id, layers, version = 1) {
  const lists = layers.map((links) => [links.length, 32, links, version === 1 ? [0] : []].flat());
  return [name, '\x7f\0', 3 + lists.flat().length, id, (version << 24) | (layers.length - 1), lists, FLOATS_OF_ONE];
}
const setOf = (...elements) => [2, elements.length, (4 << 8) | 1, 0, ...elements];

function expectAllFreed(server) {
  server.call('FLUSHALL');
  server.core.keyspace.context.reclaimer.work();
  expect(server.core.store.arena.usedBytes).toBe(0);
}

test('sparse ids, the first version of an element, and lists past their usual capacity all load', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const spokes = Array.from({ length: 20 }, (_, index) => 2 ** 40 * (index + 1));
  const star = setOf(element('hub', 7, [spokes, []], 0), ...spokes.map((id) => element(`${id}`, id, [[7]])));
  expect(server.call('RESTORE', 'k', 0, payloadOf(star))).toBe('OK');
  expect(server.call('VINFO', 'k')).toBe(spokes.at(-1));
  server.call('VREM', 'k', 'hub');
  expect(server.call('VCARD', 'k')).toBe(20);
  expect(server.call('RESTORE', 'again', 0, server.call('DUMP', 'k'))).toBe('OK');
  expectAllFreed(server);
});

test.each([
  ['a one-sided link', setOf(element('a', 1, [[2]]), element('b', 2, [[]]))],
  ['a one-sided link back', setOf(element('a', 1, [[]]), element('b', 2, [[1]]))],
  ['a repeated link', setOf(element('a', 1, [[2, 2]]), element('b', 2, [[1, 1]]))],
  ['a link to itself', setOf(element('a', 1, [[1]]))],
  ['a link to nothing', setOf(element('a', 1, [[9]]), element('b', 2, [[]]))],
  ["a link above its end's level", setOf(element('a', 1, [[2], [2]]), element('b', 2, [[1]]))],
  ['a repeated id', setOf(element('a', 1, [[]]), element('b', 1, [[]]))],
  ['a repeated name', setOf(element('a', 1, [[]]), element('a', 2, [[]]))],
  ['a vector of another length', setOf(element('a', 1, [[]])).with(0, 3)],
  ['an unknown quantisation', setOf(element('a', 1, [[]])).with(2, (4 << 8) | 3)],
  ['a short matrix', [2, 1, (4 << 8) | 1, 1, 3, 'short', element('a', 1, [[]])]],
  ['too few elements', setOf(element('a', 1, [[]])).with(1, 2)],
  ['no elements', setOf()],
])('a payload with %s is refused whole', async (_, items) => {
  const server = await boot(folderForTest(), { save: '' });
  expect(server.call('RESTORE', 'k', 0, payloadOf(items))).toBe('ERR Bad data format');
  expectAllFreed(server);
});

test('a payload with any byte changed is refused or sound', async () => {
  const server = await boot(folderForTest(), { save: '', rdbcompression: 'no' });
  const draw = embeddings(4);
  const add = (key, name) => server.call('VADD', key, 'REDUCE', 3, ...fp32(draw()), name, 'M', 4, 'SETATTR', '{"a":1}');
  for (let index = 0; index < 12; index++) add('k', index);
  const payload = server.call('DUMP', 'k');
  const random = new Random(1);
  server.call('DEBUG', 'SET-SKIP-CHECKSUM-VALIDATION', 1);
  const outcomes = new Set();
  for (let at = 10; at < payload.length - 10; at++) {
    const damaged = payload.slice(0, at) + String.fromCharCode(random.below(at % 2 ? 16 : 256)) + payload.slice(at + 1);
    const outcome = server.call('RESTORE', 'damaged', 0, damaged, 'REPLACE');
    outcomes.add(outcome);
    if (outcome !== 'OK') continue;
    add('damaged', 1);
    server.call('VREM', 'damaged', 2);
    expect(server.call('RESTORE', 'again', 0, server.call('DUMP', 'damaged'), 'REPLACE')).toBe('OK');
  }
  expect(outcomes).toEqual(new Set(['OK', 'ERR Bad data format']));
  expectAllFreed(server);
});

test('a dump has the vectors of its start, and the AOF every replaced vector', async () => {
  const dir = folderForTest();
  const server = await boot(dir, { save: '', appendonly: 'yes' });
  const draw = embeddings(8);
  const add = (name, ...options) => server.call('VADD', 'k', ...fp32(draw()), name, 'EF', 20, ...options);
  for (let index = 0; index < 600; index++) add(index, 'SETATTR', index % 2 ? index : '');
  const before = server.digest();
  server.call('BGSAVE');
  for (let step = 0; step < 20; step++) {
    add(step * 29);
    add(step * 29 + 1, 'SETATTR', 'changed');
    add(`new ${step}`);
    if (step % 8 === 0) server.snapshots.step();
  }
  await server.settle();
  const after = server.digest();
  server.kill();
  expect(await afterRestart(dir, { save: '', appendonly: 'yes' }, (loaded) => loaded.digest())).toBe(after);
  rmSync(join(dir, 'appendonlydir'), { recursive: true });
  expect(await afterRestart(dir, { save: '', appendonly: 'no' }, (loaded) => loaded.digest())).toBe(before);
});
