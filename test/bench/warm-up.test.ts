import { expect, test } from 'vitest';
import { mix, preparation } from '../../bench/lib/command-mix.js';
import { warmUp } from '../../bench/lib/warm-up.js';
import { ON_WORKERS, serverForTest } from '../support/server.ts';

test("the benchmarks' warm-up runs every family of commands and a save, and leaves no keys", async () => {
  const server = await serverForTest(ON_WORKERS);
  const client = await server.connect();
  await warmUp(server.port, { connectionCount: 4, turnCount: 2 });
  expect(await client.call('DBSIZE')).toBe(0);
  expect((await client.info('persistence')).rdb_last_bgsave_time_sec).not.toBe('-1');

  const names = new Set([...preparation(), ...mix('key', 0)].map(([name]) => name));
  const docs = await client.call('COMMAND', 'DOCS', ...names);
  const entries = docs.filter(Array.isArray);
  expect(entries).toHaveLength(names.size);
  expect(entries.map((entry) => entry[entry.indexOf('group') + 1])).toEqual(
    expect.arrayContaining(
      'generic string bitmap hash list set sorted-set geo stream hyperloglog transactions scripting pubsub'.split(' '),
    ),
  );
});
