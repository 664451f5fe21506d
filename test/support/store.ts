// The parts that structures and values are built on, for tests that need no server.
import { Hasher } from '../../src/bytes/hasher.ts';
import { Config } from '../../src/config/config.ts';
import { EncodingLimits, Store } from '../../src/core/keyspace/store.ts';
import { Arena } from '../../src/core/memory/arena.ts';
import { OutOfMemory } from '../../src/core/memory/ref.ts';
import { Random } from '../../src/numbers/random.ts';
import { TYPES } from '../../src/types/index.ts';

/** For `fc.assert`. */
export const SEEDED = { seed: 20261231, numRuns: 100 };

/** `directives` is an object of names and values. */
export function createStore(directives = {}, seed = 1) {
  const lines = Object.entries(directives).map(([name, value]) => ({ words: [name, String(value)], origin: 'test' }));
  const store = new Store(new Arena(), new Hasher([seed, 2]), new Random(seed), new EncodingLimits(new Config(lines)));
  for (const type of TYPES) store.types.add(type);
  return store;
}

/** A Relocate that moves every block, and scribbles over the place where it was. */
export function moveEverything(arena) {
  return (block) => {
    const moved = arena.duplicate(block);
    const offset = arena.offsetOf(block);
    arena.regionOf(block).bytes.fill(0xee, offset, offset + arena.capacityOf(block));
    arena.free(block);
    return moved;
  };
}

/** Refuses each allocation of at least `minBytes` from the nth on, until the returned function is called. */
export function starve({ arena }, nth, minBytes = 0) {
  const { allocate } = arena;
  let left = nth;
  arena.allocate = (sizeBytes) => {
    if (sizeBytes < minBytes || --left > 0) return allocate.call(arena, sizeBytes);
    throw Object.assign(new OutOfMemory(), { isOfLargeBlock: sizeBytes > 64 * 1024 });
  };
  return () => {
    arena.allocate = allocate;
  };
}
