import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Arena } from '../../../src/core/memory/arena.ts';
import { ARENA_CEILING_BYTES, ceilingFor } from '../../../src/core/memory/ceiling.ts';
import { SEGMENT_BYTES, SLAB_BYTES } from '../../../src/core/memory/ref.ts';
import { SEEDED } from '../../support/store.ts';

const MEGABYTE = 1024 ** 2;

function bytesOf(arena, { ref, size }) {
  return arena.regionOf(ref).bytes.subarray(arena.offsetOf(ref), arena.offsetOf(ref) + size);
}

function evacuateAll(arena, blocks) {
  for (const block of blocks) if (arena.isEvacuating(block.ref)) block.ref = arena.evacuate(block.ref);
}

const size = fc.oneof(
  fc.integer({ min: 1, max: 300 }),
  fc.constantFrom(20_000, 32_768, 32_769, 65_537, 200_000, 300_000),
);
const step = fc.tuple(fc.constantFrom('new', 'new', 'new', 'free', 'resize', 'begin', 'move', 'end'), size, fc.nat());

test('blocks keep their bytes, and are counted, whatever happens around them', () => {
  const arena = new Arena();
  const property = fc.property(fc.array(step, { minLength: 100, maxLength: 200 }), (steps) => {
    const blocks = [];
    for (const [action, size, pick] of steps) {
      const block = blocks[pick % blocks.length];
      if (action === 'new') {
        blocks.push({ ref: arena.allocate(size), size, byte: pick & 255 });
        bytesOf(arena, blocks.at(-1)).fill(pick & 255);
      } else if (action === 'free' && block) {
        arena.free(blocks.splice(blocks.indexOf(block), 1)[0].ref);
      } else if (action === 'resize' && block) {
        const keptBytes = Math.min(size, block.size);
        Object.assign(block, { ref: arena.resize(block.ref, size, keptBytes), size });
        bytesOf(arena, block).fill(block.byte, keptBytes);
      } else if (action === 'move') {
        evacuateAll(arena, blocks.slice(pick % 8));
      } else {
        arena.endEvacuation();
        if (action === 'begin') arena.beginEvacuation(0);
      }
    }
    expect(arena.usedBytes).toBe(blocks.reduce((total, { ref }) => total + arena.capacityOf(ref), 0));
    expect(blocks.every((block) => bytesOf(arena, block).equals(Buffer.alloc(block.size, block.byte)))).toBe(true);
    for (const { ref } of blocks) arena.free(ref);
    expect([arena.usedBytes, arena.activeBytes]).toEqual([0, 0]);
  });
  fc.assert(property, SEEDED);
});

test('evacuation packs what is left into the fewest slabs and segments', () => {
  const arena = new Arena();
  const all = Array.from({ length: 20_000 }, () => ({ ref: arena.allocate(8192) }));
  for (const { ref } of all.filter((_, index) => index % 20 > 0)) arena.free(ref);
  expect(arena.residentBytes).toBeGreaterThan(2 * SEGMENT_BYTES);

  const kept = all.filter((_, index) => index % 20 === 0);
  for (let pass = 0; pass < 3 && arena.beginEvacuation(MEGABYTE); pass++) {
    evacuateAll(arena, kept);
    arena.endEvacuation();
  }
  expect(arena.activeBytes - arena.usedBytes).toBeLessThan(SLAB_BYTES);
  expect(arena.trim()).toBe(true);
  expect(arena.residentBytes).toBeLessThanOrEqual(12 * MEGABYTE);
  expect(arena.beginEvacuation(1)).toBe(false);
});

test('a view that was left on a freed block does not keep its memory', () => {
  const arena = new Arena();
  const block = arena.allocate(32 * MEGABYTE);
  const region = arena.regionOf(block);
  arena.free(block);
  expect(arena.trim()).toBe(true);
  expect(region.buffer.byteLength).toBe(0);
  expect(arena.trim()).toBe(false);
});

test("the ceiling leaves room for the runtime, and is never above the arena's own", () => {
  expect(ceilingFor(128 * MEGABYTE)).toBeGreaterThan(16 * MEGABYTE);
  expect(ceilingFor(256 * MEGABYTE)).toBeGreaterThanOrEqual(150 * MEGABYTE);
  expect(ceilingFor(512 * MEGABYTE)).toBeGreaterThanOrEqual(400 * MEGABYTE);
  expect(ceilingFor(1024 * MEGABYTE)).toBeLessThan(900 * MEGABYTE);
  expect(ceilingFor(2 ** 40)).toBe(ARENA_CEILING_BYTES);
});

test('data that hovers at the edge of a segment does not drop it each time', () => {
  const arena = new Arena();
  const fill = (sizeBytes) => Array.from({ length: sizeBytes / 32_768 }, () => arena.allocate(32_768));
  fill(63 * 2 ** 20);
  for (const block of fill(2 * 2 ** 20)) arena.free(block);
  expect(arena.trim()).toBe(false);
  for (const block of fill(20 * 2 ** 20)) arena.free(block);
  expect(arena.trim()).toBe(true);
});
