import { expect, test } from 'vitest';
import { Random } from '../../../src/numbers/random.ts';
import { attachKeyspace } from '../../../src/server/features/keyspace.ts';
import { afterRestart, boot, folderForTest } from '../../persistence/rig.ts';
import { createRig } from '../../support/reply-rig.ts';
import { range, words } from '../sampling.ts';

const start = () => createRig(attachKeyspace);
const countTrue = (answers) => answers.filter(Boolean).length;

test('a Bloom filter that has grown misses nothing, and keeps to its error rate', () => {
  const { call } = start();
  call('BF.INSERT', 'f', 'CAPACITY', 200, 'ERROR', 0.02, 'ITEMS', ...words(5000));
  expect(countTrue(call('BF.MEXISTS', 'f', ...words(5000)))).toBe(5000);
  expect(countTrue(call('BF.MEXISTS', 'f', ...words(10_000, 'stranger')))).toBeLessThan(260);
});

test('a cuckoo filter misses nothing through growth, deletions and compaction', () => {
  const { call } = start();
  const items = words(2000);
  call('CF.RESERVE', 'f', 64, 'EXPANSION', 2);
  call('CF.INSERT', 'f', 'ITEMS', ...items);
  expect(countTrue(call('CF.MEXISTS', 'f', ...items))).toBe(2000);
  const sizeBytes = call('MEMORY', 'USAGE', 'f');
  for (const item of items.slice(100)) call('CF.DEL', 'f', item);
  call('CF.COMPACT', 'f');
  // A deletion can take the equal fingerprint of another item from a table of another size.
  expect(countTrue(call('CF.MEXISTS', 'f', ...items.slice(0, 100)))).toBeGreaterThan(90);
  expect(call('MEMORY', 'USAGE', 'f')).toBeLessThan(sizeBytes);
});

test.each(['BF', 'CF'])('%s.LOADCHUNK rebuilds what SCANDUMP gave', (prefix) => {
  const { call } = start();
  call(`${prefix}.INSERT`, 'f', 'CAPACITY', 32, 'ITEMS', ...words(200));
  for (
    let chunk = call(`${prefix}.SCANDUMP`, 'f', 0);
    chunk[0] !== 0;
    chunk = call(`${prefix}.SCANDUMP`, 'f', chunk[0])
  ) {
    call(`${prefix}.LOADCHUNK`, 'copy', ...chunk);
  }
  expect(countTrue(call(`${prefix}.MEXISTS`, 'copy', ...words(200)))).toBe(200);
  expect(call(`${prefix}.DEBUG`, 'copy')).toEqual(call(`${prefix}.DEBUG`, 'f'));
});

test('a count-min sketch is never too low, and a merge that overflows changes nothing', () => {
  const { call } = start();
  call('CMS.INITBYDIM', 's', 100, 4);
  call('CMS.INCRBY', 's', ...words(300).flatMap((item, index) => [item, index]));
  const counts = call('CMS.QUERY', 's', ...words(300));
  expect(counts.filter((count, index) => count < index)).toEqual([]);
  expect(call('CMS.MERGE', 's', 1, 's', 'WEIGHTS', 2 ** 23).message).toBe('CMS: MERGE overflow');
  expect(call('CMS.QUERY', 's', ...words(300))).toEqual(counts);
});

test('a top-k finds the frequent items among many rare ones', () => {
  const { call } = start();
  call('TOPK.RESERVE', 't', 3, 50, 4, 0.9);
  for (let round = 0; round < 100; round++) call('TOPK.ADD', 't', ...words(20, `rare${round}:`), ...'aaabbc');
  expect(call('TOPK.LIST', 't')).toEqual(['a', 'b', 'c']);
});

test('a t-digest has the ranks of its values, most closely at the tails', () => {
  const { call } = start();
  call('TDIGEST.CREATE', 'd');
  call('TDIGEST.ADD', 'd', ...range(10_000, (index) => (index * 7919) % 10_000));
  const [median, tail] = call('TDIGEST.RANK', 'd', 5000, 9990);
  expect(Math.abs(median - 5000)).toBeLessThan(100);
  expect(Math.abs(tail - 9990)).toBeLessThan(3);
});

test.each([
  'BF.RESERVE k 0.0000001 1000000000',
  'CMS.INITBYDIM k 4000000000 4000000000',
  'CMS.INITBYPROB k 1e-300 0.5',
  'TOPK.RESERVE k 2000000',
  'TOPK.RESERVE k 1 4000000000 9 0.9',
  'TDIGEST.CREATE k COMPRESSION 2000000',
])('%s is past a limit', (line) => {
  const { call, usedBytes } = start();
  expect(call(...line.split(' '))).toBeInstanceOf(Error);
  expect(usedBytes()).toBe(0);
});

test('an AOF rebuilds the same filters under other directives', async () => {
  const dir = folderForTest();
  const server = await boot(dir, { appendonly: 'yes' });
  server.call('BF.MADD', 'b', ...words(300));
  for (const item of words(1500)) server.call('CF.ADD', 'c', item);
  const digest = server.digest();
  server.kill();
  const others = { 'bf-expansion-factor': 0, 'cf-initial-size': 8, 'cf-max-expansions': 1 };
  expect(await afterRestart(dir, { appendonly: 'yes', ...others }, (loaded) => loaded.digest())).toBe(digest);
});

function damage(random, text) {
  const bytes = Buffer.from(text, 'latin1');
  const at = random.below(random.below(2) ? Math.min(bytes.length, 70) : bytes.length);
  if (random.below(8) === 0) return text.slice(0, at);
  bytes[at] = random.below(2) ? random.below(256) : bytes[at] ^ (1 << random.below(8));
  return bytes.toString('latin1');
}

test.each([
  ['BF.INSERT k CAPACITY 2 ITEMS a', 'BF.MADD k b c d e f g h', 'BF.DEBUG k'],
  ['CF.RESERVE k 4', 'CF.INSERT k ITEMS a b c d e f g h', 'CF.DEL k a'],
  ['CMS.INITBYDIM k 4 2', 'CMS.INCRBY k a 3', 'CMS.MERGE k 1 k'],
  ['TOPK.RESERVE k 3 2 2 0.9', 'TOPK.ADD k a b c d', 'TOPK.LIST k'],
  ['TDIGEST.CREATE k', 'TDIGEST.ADD k 1 2 3 4', 'TDIGEST.RANK k 2.5'],
])('a damaged payload from %s is refused whole, or gives a value that works', async (create, ...uses) => {
  const { call, core } = await boot(folderForTest(), { save: '', rdbcompression: 'no' });
  const random = new Random(1);
  for (const line of [create, uses[0]]) call(...line.split(' '));
  const payload = call('DUMP', 'k');
  // The version, and a checksum of 0, which is not checked.
  const ending = payload.slice(-10, -8) + '\0'.repeat(8);
  let loadedCount = 0;
  for (let run = 0; run < 400; run++) {
    call('DEL', 'k');
    call('RESTORE', 'k', 0, damage(random, payload.slice(0, -10)) + ending);
    if (call('EXISTS', 'k') === 0) continue;
    loadedCount++;
    for (const line of uses) call(...line.split(' '));
    expect(call('RESTORE', 'k', 0, call('DUMP', 'k'), 'REPLACE')).toBe('OK');
  }
  expect(loadedCount).toBeGreaterThan(0);
  expect(loadedCount).toBeLessThan(400);
  call('FLUSHALL');
  core.keyspace.context.reclaimer.work();
  expect(core.store.arena.usedBytes).toBe(0);
});

test.each(['BF', 'CF'])('a damaged header for %s.LOADCHUNK is refused, or gives a filter that works', (prefix) => {
  const { call } = start();
  const random = new Random(2);
  call(`${prefix}.INSERT`, 'f', 'CAPACITY', 4, 'ITEMS', ...words(3));
  const [position, header] = call(`${prefix}.SCANDUMP`, 'f', 0);
  for (let run = 0; run < 200; run++) {
    const isRefused = call(`${prefix}.LOADCHUNK`, 'k', position, damage(random, header)) instanceof Error;
    const isAdded = !isRefused && call(`${prefix}.ADD`, 'k', 'a') === 1;
    if (isAdded) expect(call(`${prefix}.EXISTS`, 'k', 'a')).toBe(1);
    expect(call('DEL', 'k')).toBe(Number(!isRefused));
  }
});
