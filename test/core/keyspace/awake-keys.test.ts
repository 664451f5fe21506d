import { expect, test } from 'vitest';
import { boot, folderForTest } from '../../persistence/rig.ts';

async function bootWithStreams(count, directives = {}) {
  const server = await boot(folderForTest(), { save: '', ...directives });
  const keys = Array.from({ length: count }, (_, index) => `stream:${index}`);
  const onAll = (command) => keys.map((key, index) => server.call(...command(key, index)));
  const { clock, executor, keyspace, store } = server.core;
  const { awakeKeys, settler } = keyspace.context;
  onAll((key) => ['XADD', key, '1-1', 'field', key]);
  function pass(seconds) {
    clock.elapsedMs += seconds * 1000;
    for (let left = 10; left > 0; left--)
      awakeKeys.release((dataset, key, record) => settler.note(dataset, key, record));
    executor.settleRecords();
  }
  return { ...server, keys, onAll, pass, awakeCount: () => store.handles.size };
}

test('a stream whose groups are used stays awake for a while, and its objects count meanwhile', async () => {
  const { onAll, pass, awakeCount, core, keys } = await bootWithStreams(600);
  expect(awakeCount()).toBe(0);
  onAll((key) => ['XGROUP', 'CREATE', key, 'group', 0]);
  onAll((key) => ['XREADGROUP', 'GROUP', 'group', 'reader', 'STREAMS', key, '>']);
  onAll((key) => ['XADD', key, '2-1', 'field', key]);
  expect(awakeCount()).toBe(600);
  expect(core.store.handles.heapBytes).toBeGreaterThan(600 * 1500);
  pass(11);
  expect([awakeCount(), core.store.handles.heapBytes]).toEqual([0, 0]);
  onAll((key) => ['XPENDING', key, 'group']);
  expect(awakeCount()).toBe(600);
  pass(11);
  expect(awakeCount()).toBe(0);
  expect(onAll((key) => ['XACK', key, 'group', '1-1', '2-1'])).toEqual(keys.map(() => 1));
});

test('a stream stays awake even if the same batch has made it', async () => {
  const { call, awakeCount } = await bootWithStreams(0);
  call('EVAL', "redis.call('XADD', 's', '*', 'f', 'v') return redis.call('XGROUP', 'CREATE', 's', 'g', 0)", 0);
  expect(awakeCount()).toBe(1);
});

test('a name that has been flushed makes room for its successor', async () => {
  const { call, awakeCount } = await bootWithStreams(0);
  for (const round of [1, 2]) {
    call('FLUSHALL');
    call('XADD', 's', round, 'f', 'v');
    call('XGROUP', 'CREATE', 's', 'g', 0);
    expect(awakeCount()).toBe(1);
  }
});

test.each([
  ['0', 4096],
  ['32mb', 128],
])('with maxmemory %s, only %i stay awake', async (maxmemory, count) => {
  const { onAll, awakeCount } = await bootWithStreams(4200, { maxmemory });
  onAll((key) => ['XGROUP', 'CREATE', key, 'group', 0]);
  expect(awakeCount()).toBe(count);
});

test.each([
  ['renamed', (key) => ['RENAME', key, `other ${key}`]],
  ['moved', (key) => ['MOVE', key, 1]],
  ['copied', (key) => ['COPY', key, key, 'DB', 1]],
  ['given an expiry', (key) => ['EXPIRE', key, 1000]],
  ['replaced by a set', (key) => ['SUNIONSTORE', key, 'set']],
  ['swapped', () => ['SWAPDB', 0, 1]],
  ['flushed', () => ['FLUSHALL']],
])('nothing stays awake for good after such keys are %s', async (_, command) => {
  const { call, onAll, pass, awakeCount, core } = await bootWithStreams(5);
  call('SADD', 'set', 'x'.repeat(100));
  onAll((key) => ['XGROUP', 'CREATE', key, 'group', 0]);
  onAll(command);
  pass(11);
  expect(awakeCount()).toBe(0);
  call('FLUSHALL');
  expect(core.store.arena.usedBytes).toBe(0);
});
