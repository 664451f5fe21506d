import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REDTHREAD } from '../../support/process.ts';
import { serverForTest } from '../../support/server.ts';

test('with no maxmemory, writes are refused at the ceiling, and leave their keys as they were', async () => {
  const [node, program] = REDTHREAD;
  const smallMachine = join(process.cwd(), 'test/fixtures/small-machine.cjs');
  const server = await serverForTest([], { command: [node, '--require', smallMachine, program] });
  const client = await server.connect();
  await client.pipeline([
    ['SET', 'string', 'old'],
    ['RPUSH', 'list', 'old'],
  ]);
  const fills = await client.pipeline(Array.from({ length: 64 }, (_, index) => ['SETRANGE', index, 2 ** 20, 'x']));
  expect(fills.at(-1).message).toMatch(/^OOM/);
  await expect(client.call('SET', 'string', 'new')).rejects.toThrow(/^OOM/);
  await expect(client.call('RPUSH', 'list', 'new')).rejects.toThrow(/^OOM/);
  expect(await client.call('GET', 'string')).toBe('old');
  expect(await client.call('LRANGE', 'list', 0, -1)).toEqual(['old']);
  await client.call('FLUSHALL');
  expect(await client.call('SET', 'string', 'new')).toBe('OK');
});
