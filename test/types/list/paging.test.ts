import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';
import { SEEDED } from '../../support/store.ts';

const redis = useServer(['--list-max-listpack-size', '3']);

/** Each gives a command, and does the same to the model. */
const CHANGES = [
  (model, _, name) => model.unshift(name) && ['LPUSH', 'list', name],
  (model, _, name) => model.push(name) && ['RPUSH', 'list', name],
  (model) => model.shift() && ['LPOP', 'list'],
  (model) => model.splice(0, 4) && ['LTRIM', 'list', 4, -1],
  (model, index) => ['LREM', 'list', 1, ...model.splice(index, 1)],
  (model, index, name) => model.splice(index, 0, name) && ['LINSERT', 'list', 'BEFORE', model[index + 1], name],
  () => ['PING'],
];

test('an index leads to its element, whatever index came before it and whatever changed since', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...CHANGES), fc.nat(99), fc.nat(99)), { maxLength: 25, size: 'max' });
  const property = fc.asyncProperty(steps, async (all) => {
    const model = Array.from({ length: 200 }, (_, index) => `e${index}`);
    await redis.client.pipeline([
      ['DEL', 'list'],
      ['RPUSH', 'list', ...model],
    ]);
    for (const [step, [change, changedAt, readAt]] of all.entries()) {
      const replies = await redis.client.pipeline([change(model, changedAt, `new${step}`), ['LINDEX', 'list', readAt]]);
      expect(replies[1]).toBe(model[readAt]);
    }
  });
  await fc.assert(property, { ...SEEDED, numRuns: 40 });
});
