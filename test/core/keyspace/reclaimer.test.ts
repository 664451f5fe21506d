import { expect, test } from 'vitest';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { createBareCore } from '../../support/bare-core.ts';

const NAMES = Array.from({ length: 10_000 }, (_, index) => `member:${index}`);
const FILLS = { SADD: NAMES, ZADD: NAMES.flatMap((name) => ['1', name]), HSET: NAMES.flatMap((name) => [name, 'v']) };

/** No turn of the event loop passes, so nothing is freed in the background. */
function createFilled(command) {
  const { core, run } = createBareCore(attachKeyspace);
  run([command, 'source', ...FILLS[command]]);
  return { run, arena: core.store.arena, reclaimer: core.keyspace.context.reclaimer };
}

test.each(Object.keys(FILLS))('values made by %s do not pile up when they are replaced again and again', (command) => {
  const { run, arena } = createFilled(command);
  const valueBytes = arena.usedBytes;
  for (let round = 0; round < 10; round++) {
    for (const key of ['a', 'b']) run(['COPY', 'source', key, 'REPLACE']);
    if (round % 2 === 1) run(['DEL', 'a', 'b']);
    expect(arena.usedBytes).toBeLessThan(6 * valueBytes);
  }
});

test('deletions alone leave all the freeing to the background', () => {
  const { run, arena, reclaimer } = createFilled('SADD');
  const keys = ['a', 'b', 'c', 'd'];
  for (const key of keys) run(['COPY', 'source', key]);
  for (const key of [...keys, 'source']) run(['DEL', key]);
  expect(reclaimer.pendingCount).toBe(5);
  reclaimer.work();
  expect(arena.usedBytes).toBe(0);
});
