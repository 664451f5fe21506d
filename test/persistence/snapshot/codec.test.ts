import { expect, test } from 'vitest';
import { encodeMessage, outcomeReader } from '../../../src/persistence/snapshot/codec.ts';

test("the writer's outcomes are read whole wherever its output is cut", () => {
  const outcomes = [{ path: '/tmp/é\n.rdb' }, { path: 'b'.repeat(300), failure: 'No space left on device' }];
  const bytes = Buffer.concat(outcomes.map(encodeMessage));
  for (let cut = 1; cut < bytes.length; cut++) {
    const read = [];
    const take = outcomeReader((outcome) => read.push(outcome));
    take(bytes.subarray(0, cut));
    take(bytes.subarray(cut));
    expect(read).toEqual(outcomes);
  }
});
