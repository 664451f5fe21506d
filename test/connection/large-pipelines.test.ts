import { expect, test } from 'vitest';
import { ON_CORE, ON_WORKERS, SHUFFLED, serverForTest } from '../support/server.ts';

const textOf = (client, index) => `${client}:${index};`.repeat(1500 + ((index * 7919) % 40_000));

// Such pipelines wait in every queue there is, and the queues lend one another their buffers.
test.each([
  ['on the core', ON_CORE],
  ['on workers', [...ON_WORKERS, '--io-ring-size', '256kb']],
  ['between threads', SHUFFLED],
])('clients that write and read large values at once get only their own bytes, %s', async (_, args) => {
  const server = await serverForTest(args);
  const exchange = async (name) => {
    const client = await server.connect();
    const values = Array.from({ length: 40 }, (_, index) => textOf(name, index));
    const commands = values.flatMap((value) => [
      ['SET', name, value],
      ['MGET', name, name, name],
    ]);
    const replies = await client.pipeline([['BLPOP', 'nothing', 0.01], ...commands]);
    return values.every((value, index) => replies[2 * index + 2].every((reply) => reply === value));
  };
  for (let round = 0; round < 2; round++) {
    expect(await Promise.all(['a', 'b', 'c'].map(exchange))).toEqual([true, true, true]);
  }
});
