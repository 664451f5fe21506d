import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ceilingFor } from '../../src/core/memory/ceiling.ts';
import { filesForTest } from '../config/support.ts';
import { waitFor } from '../support/process.ts';
import { ON_CORE, serverForTest } from '../support/server.ts';

const MEGABYTE = 1024 ** 2;
const CEILING = 'the memory ceiling of 40.00M, which comes from the 144.00M that the container allows';

/** A server that takes itself to be in a container. `options.first` is code for its threads to run first. */
function contained(args = [], { first = '', ...options } = {}) {
  const { dir } = filesForTest({ limit: `${144 * MEGABYTE}\n`, 'first.cjs': first });
  const preloads = [join(process.cwd(), 'test/fixtures/container.cjs'), join(dir, 'first.cjs')];
  const env = { LIMIT_FILE: join(dir, 'limit'), NODE_OPTIONS: preloads.map((path) => `--require "${path}"`).join(' ') };
  return serverForTest(args, { env, ...options });
}

/** Writes so many values of a megabyte, and gives the last reply. */
async function fill(client, count, prefix = '') {
  return (
    await client.pipeline(
      Array.from({ length: count }, (_, index) => ['SETRANGE', prefix + index, MEGABYTE - 100, 'x']),
    )
  ).at(-1);
}

const countOf = (text, part) => text.split(part).length - 1;

test('the ceiling is most of a small container', () => {
  expect([256, 512].map((size) => ceilingFor(size * MEGABYTE) / MEGABYTE)).toEqual([152, 408]);
});

describe.runIf(process.platform === 'linux')('in a container', () => {
  test('the ceiling refuses writes and leaves their keys, and the error, the log and the doctor name it', async () => {
    const server = await contained(['--maxmemory-policy', 'allkeys-lru']);
    const client = await server.connect();
    await client.call('RPUSH', 'list', 'old');
    await fill(client, 37);
    await waitFor(() => server.output.includes(`near ${CEILING}`));
    const refusal =
      "OOM command not allowed when used memory > 'memory_ceiling' (40.00M, from the 144.00M that the container allows).";
    expect((await fill(client, 8, 'more')).message).toBe(refusal);
    await expect(client.call('RPUSH', 'list', 'new')).rejects.toThrow(refusal);
    expect(await client.call('LRANGE', 'list', 0, -1)).toEqual(['old']);
    expect(await client.call('MEMORY', 'DOCTOR')).toContain(`over ${CEILING}`);
    await client.call('FLUSHALL');
    expect(await client.call('SET', 'string', 'new')).toBe('OK');
    await server.stop('SIGTERM');
    expect(countOf(server.output, `over ${CEILING}. So writes are refused`)).toBe(1);
  });

  test('a higher maxmemory gives way to the ceiling, with its policy and one line in the log', async () => {
    const server = await contained(['--maxmemory', '100mb', '--maxmemory-policy', 'allkeys-lru']);
    const client = await server.connect();
    expect(await fill(client, 60)).toBe(MEGABYTE - 99);
    await waitFor(async () => (await client.info('memory')).used_memory <= 40 * MEGABYTE);
    expect(await client.call('DBSIZE')).toBeGreaterThan(30);
    await waitFor(() => server.output.includes(`The maxmemory of 100.00M is above ${CEILING}`));
    expect(countOf(server.output, 'ceiling')).toBe(1);
  });

  test('passing the ceiling is logged on a replica, and after a load', async () => {
    const master = await serverForTest([...ON_CORE, '--repl-diskless-sync-delay', '0']);
    await fill(await master.connect(), 42);
    const replica = await contained(['--replicaof', '127.0.0.1', master.port]);
    await waitFor(() => replica.output.includes('Finished with success'));
    await waitFor(() => /over the memory ceiling .* may kill this replica/.test(replica.output));
    await (await master.connect()).call('SAVE');
    const restarted = await contained([], { dir: master.dir });
    await waitFor(() => restarted.output.includes('over the memory ceiling'));
    expect(await (await restarted.connect()).call('DBSIZE')).toBe(42);
  });

  test('writes are refused while the rest of the process fills it', async () => {
    const first = "if (require('worker_threads').isMainThread) globalThis.ballast = Buffer.alloc(120e6, 1);";
    const client = await (await contained([], { first })).connect();
    await waitFor(async () => (await client.info('memory')).memory_ceiling < 40 * MEGABYTE);
    await expect(client.call('SET', 'a', 'b')).rejects.toThrow(/^OOM .*nearly all of the 144.00M/);
  });
});

test('a heap limit from outside gives OOM replies, and no crash even in a command that passes it', async () => {
  const server = await serverForTest(ON_CORE, { env: { NODE_OPTIONS: '--max-old-space-size=24' } });
  const client = await server.connect();
  await client.call('XGROUP', 'CREATE', 'stream', 'group', 0, 'MKSTREAM');
  const consumers = Array.from({ length: 400 }, (_, index) => [
    'XGROUP',
    'CREATECONSUMER',
    'stream',
    'group',
    `${index}`.padEnd(100_000),
  ]);
  expect((await client.pipeline([['MULTI'], ...consumers, ['EXEC']])).at(-1)).toHaveLength(400);
  await expect(client.call('SET', 'a', 'b')).rejects.toThrow(
    "OOM command not allowed when used memory > Node's heap limit (24.00M",
  );
  await client.call('DEL', 'stream');
  await waitFor(async () => (await client.raw('SET', 'a', 'b')) === '+OK\r\n');
});

test('an empty server is not fragmented', async () => {
  const client = await (await serverForTest(ON_CORE)).connect();
  await client.call('SET', 'a', 'b');
  expect(Number((await client.info('memory')).allocator_frag_ratio)).toBeLessThan(1.2);
});
