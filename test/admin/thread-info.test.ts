import { expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { ON_CORE, ON_WORKERS, serverForTest } from '../support/server.ts';

const RING_BYTES = 1024 * 1024;

async function threadsOf(client) {
  const parse = (line) => [...line.matchAll(/(\w+)=([^,]+)/g)].map(([, name, value]) => [name, Number(value)]);
  return Object.values(await client.info('threads')).map((line) => Object.fromEntries(parse(line)));
}

async function connectAfresh(mode) {
  const client = await (await serverForTest(mode)).connect();
  await client.call('CONFIG', 'RESETSTAT');
  return client;
}

test('INFO threads counts the batches, turns and collections of the core, until they are reset', async () => {
  const client = await connectAfresh(ON_CORE);
  await client.call('EVAL', "for n = 1, 99 do redis.call('INCR', 'n') end", 0);
  const [core] = await threadsOf(client);
  expect(core).toMatchObject({ clients: 1, reads: 2, batch_reads_max: 1, wakeups: 0 });
  expect(core).toMatchObject({ turns: 2, turn_commands_avg: 50.5, turn_commands_max: 100 });

  await waitFor(async () => {
    await client.call('EVAL', 'local kept = {} for n = 1, 1e5 do kept[n] = {n} end', 0);
    const [{ gc_pauses, gc_usec, gc_max_usec, busy_usec, busy_share }] = await threadsOf(client);
    expect(gc_max_usec).toBeLessThanOrEqual(gc_usec);
    return gc_pauses > 0 && gc_max_usec > 0 && busy_usec > 0 && busy_share > 0;
  });
  await client.call('CONFIG', 'RESETSTAT');
  expect((await threadsOf(client))[0]).toMatchObject({ reads: 1, turns: 1, turn_commands_max: 1 });
});

test("INFO threads shows a worker's wake-ups and busy time, and how full its rings got", async () => {
  const client = await connectAfresh(ON_WORKERS);
  await client.call('ECHO', 'x'.repeat(3 * RING_BYTES));
  const [, worker] = await threadsOf(client);
  expect(worker.clients).toBe(1);
  expect(worker.batch_reads_avg).toBeGreaterThanOrEqual(1);
  expect(worker.request_ring_bytes).toBeGreaterThan(0);
  for (const ring of ['request', 'reply']) {
    expect(worker[`${ring}_ring_peak_bytes`]).toBeGreaterThan(RING_BYTES / 2);
    expect(worker[`${ring}_ring_peak_bytes`]).toBeLessThanOrEqual(RING_BYTES);
  }
  await waitFor(async () => (await threadsOf(client)).every(({ wakeups, busy_usec }) => wakeups > 0 && busy_usec > 0));

  await client.call('CONFIG', 'RESETSTAT');
  const [core, afresh] = await threadsOf(client);
  expect(core).toMatchObject({ clients: 0, batches: 0 });
  expect(afresh).toMatchObject({ reads: 1, request_ring_full_waits: 0, reply_ring_full_waits: 0 });
  expect(afresh.reply_ring_peak_bytes).toBeLessThan(1000);
});
