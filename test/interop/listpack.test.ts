import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Arena } from '../../src/core/memory/arena.ts';
import { Listpack } from '../../src/core/structures/listpack.ts';
import { listpackElement } from '../support/listpack-elements.ts';
import { startPeer } from '../support/peers.ts';
import { SEEDED } from '../support/store.ts';

test('a listpack has the bytes that Redis dumps for the same elements', async () => {
  const redis = await startPeer('redis8', ['--rdbcompression', 'no', '--list-max-listpack-size', '-5']);
  onTestFinished(() => redis.stop());
  const client = await redis.connect();
  const arena = new Arena();
  const property = fc.asyncProperty(fc.array(listpackElement, { minLength: 1, maxLength: 3 }), async (texts) => {
    const listpack = new Listpack(arena).create();
    for (const text of texts) listpack.append(Slice.of(text));
    const [, , dump] = await client.pipeline([
      ['DEL', 'list'],
      ['RPUSH', 'list', ...texts],
      ['DUMP', 'list'],
    ]);
    expect(dump).toContain(String(listpack.toSlice()));
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});
