import { expect, test } from 'vitest';
import { Region } from '../../../src/bytes/region.ts';
import { Arena } from '../../../src/core/memory/arena.ts';
import { LARGE_SEGMENT, OutOfMemory, SEGMENT_BYTES, SEGMENT_SHIFT } from '../../../src/core/memory/ref.ts';
import { Random } from '../../../src/numbers/random.ts';

const KILOBYTE = 1024;
const MEGABYTE = 1024 ** 2;

/** Only the addresses matter here, so blocks are moved without being copied, and no page is ever committed. */
function createArena() {
  const arena = new Arena();
  arena.duplicate = (ref) => arena.allocate(arena.capacityOf(ref));
  return arena;
}

function fill(arena, totalBytes, sizeBytes) {
  return Array.from({ length: Math.floor(totalBytes / sizeBytes) }, () => arena.allocate(sizeBytes));
}

/** Returns whether a pass was worth making. */
function compact(arena, refs) {
  if (!arena.beginEvacuation(8 * MEGABYTE)) return false;
  for (const [index, ref] of refs.entries()) if (arena.isEvacuating(ref)) refs[index] = arena.evacuate(ref);
  expect(arena.evacuatingCount).toBe(0);
  arena.endEvacuation();
  arena.trim();
  return true;
}

test.each([33, 52, 100, 1000, 5000, 20_000])('a block of %i KB is rounded up by 3% at most', (kilobytes) => {
  const arena = new Arena();
  const sizeBytes = kilobytes * KILOBYTE + 4;
  expect(arena.capacityOf(arena.allocate(sizeBytes)) / sizeBytes).toBeLessThan(1.032);
});

test.each([100 * KILOBYTE, MEGABYTE])('small blocks reuse the memory of freed ones of %i bytes', (sizeBytes) => {
  const arena = createArena();
  for (const ref of fill(arena, 200 * MEGABYTE, sizeBytes + 4)) arena.free(ref);
  const { residentBytes } = arena;
  fill(arena, 195 * MEGABYTE, 8 * KILOBYTE);
  expect(arena.residentBytes).toBe(residentBytes);
  expect(residentBytes).toBeLessThan(210 * MEGABYTE);
});

test('freed neighbours join into room for a longer run', () => {
  const arena = createArena();
  const refs = fill(arena, 60 * MEGABYTE, 100 * KILOBYTE);
  for (const parity of [0, 1]) for (const ref of refs.filter((_, index) => index % 2 === parity)) arena.free(ref);
  fill(arena, 56 * MEGABYTE, 8 * MEGABYTE);
  expect(arena.residentBytes).toBeLessThanOrEqual(SEGMENT_BYTES);
});

test('slabs and runs that take turns leave few gaps', () => {
  const arena = createArena();
  for (let turn = 0; turn < 400; turn++) {
    arena.allocate(300 * KILOBYTE);
    fill(arena, 256 * KILOBYTE, 32 * KILOBYTE);
  }
  expect(arena.residentBytes / arena.usedBytes).toBeLessThan(1.07);
});

test('compaction closes holes that no run fits in, gives segments back, and then stops', () => {
  const arena = createArena();
  const pairs = Array.from({ length: 300 }, () => [arena.allocate(600 * KILOBYTE), arena.allocate(MEGABYTE)]);
  for (const [shorter] of pairs) arena.free(shorter);
  const refs = pairs.map(([, longer]) => longer);
  let passCount = 0;
  while (passCount < 50 && compact(arena, refs)) passCount++;
  expect(passCount).toBeLessThan(50);
  expect(arena.residentBytes).toBeLessThanOrEqual(6 * SEGMENT_BYTES + 8 * MEGABYTE);
});

const between = (least, most) => (random) => Math.floor(least * (most / least) ** (random.below(1000) / 1000));

test.each([
  ['4 KB to 1 MB and back', [() => 4096, () => MEGABYTE + 4, () => 4096]],
  ['100 KB to 3 MB to 300 KB', [() => 100_000, () => 3 * MEGABYTE, () => 300_000]],
  ['any from 64 KB to 1 MB', [between(64 * KILOBYTE, MEGABYTE), between(64 * KILOBYTE, MEGABYTE)]],
  ['any from 1 MB to 8 MB', [between(MEGABYTE, 8 * MEGABYTE), between(MEGABYTE, 8 * MEGABYTE)]],
])('under random eviction, sizes of %s stay near the limit', (_, phases) => {
  const [arena, random, refs, limitBytes] = [createArena(), new Random(1), [], 256 * MEGABYTE];
  let peakBytes = 0;
  let reviewedBytes = 0;
  for (const sizeFor of phases) {
    for (let addedBytes = 0; addedBytes < 2 * limitBytes; addedBytes += arena.capacityOf(refs.at(-1))) {
      while (arena.usedBytes > limitBytes) {
        const victim = random.below(refs.length);
        arena.free(refs[victim]);
        refs[victim] = refs.at(-1);
        refs.pop();
      }
      if (arena.segments.turnoverBytes > reviewedBytes + 4 * MEGABYTE) {
        compact(arena, refs);
        reviewedBytes = arena.segments.turnoverBytes;
      }
      refs.push(arena.allocate(sizeFor(random)));
      peakBytes = Math.max(peakBytes, arena.residentBytes);
    }
  }
  expect(peakBytes / limitBytes).toBeLessThan(1.21);
});

test('a lone block that comes and goes takes no new memory each time', () => {
  const arena = new Arena();
  for (let turn = 0; turn < 100; turn++) arena.free(arena.allocate(1000 + 100 * turn));
  expect(arena.segments.turnoverBytes).toBe(256 * KILOBYTE);
});

test('a large block takes over the buffer of one just freed, unless that has used much more of it', () => {
  const arena = new Arena();
  const cycle = (megabytes) => {
    const ref = arena.allocate(megabytes * MEGABYTE);
    const region = arena.regionOf(ref);
    arena.free(ref);
    return region;
  };
  const first = cycle(20);
  expect([cycle(19) === first, cycle(17) === first, cycle(100) === first]).toEqual([true, false, false]);
});

test('the last segment holds runs, and a full arena refuses the next as a large block', () => {
  const arena = createArena();
  // The segments between are only marked as taken: a process that maps more than the machine has cannot fork.
  arena.segments.regions.fill(Region.allocate(0), 1, LARGE_SEGMENT - 1);
  const refs = fill(arena, 2 * SEGMENT_BYTES - 8 * MEGABYTE, 8 * MEGABYTE);
  expect(refs.at(-1) >>> SEGMENT_SHIFT).toBe(LARGE_SEGMENT - 1);
  expect(arena.capacityOf(refs.at(-1))).toBe(8 * MEGABYTE);
  expect(() => arena.allocate(8 * MEGABYTE)).toThrow(expect.objectContaining({ isOfLargeBlock: true }));
  expect(() => arena.allocate(8 * MEGABYTE)).toThrow(OutOfMemory);
  arena.free(refs.at(-1));
  expect(arena.allocate(8 * MEGABYTE)).toBe(refs.at(-1));
});
