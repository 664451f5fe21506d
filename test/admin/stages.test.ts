import { expect, test } from 'vitest';
import { Config } from '../../src/config/config.ts';
import { STAGES } from '../../src/connection/stage-marks.ts';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, ON_CORE, ON_WORKERS, serverForTest, useServer } from '../support/server.ts';

const toObject = (flat) => Object.fromEntries(flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]])));

describeInBothModes('stages', (mode) => {
  const redis = useServer(mode);
  const stagesOf = async (...names) =>
    Object.fromEntries(
      Object.entries(toObject(await redis.call('LATENCY', 'STAGES', ...names))).map(([name, fields]) => [
        name,
        toObject(fields),
      ]),
    );
  /** Repeats the command until it has been sampled. */
  const sample = (...command) =>
    waitFor(async () => {
      await redis.call(...command);
      const stages = await stagesOf(command[0]);
      return stages.total && stages;
    });

  test('nothing is sampled by default', async () => {
    for (let count = 0; count < 20; count++) await redis.call('PING');
    expect(await stagesOf()).toEqual({});
  });

  test("a slow command's time shows as execution, and the stages add up to no more than its client waited", async () => {
    await redis.call('CONFIG', 'SET', 'latency-stage-sampling', 2);
    const startedMs = performance.now();
    const { total, ...stages } = await sample('DEBUG', 'SLEEP', 0.005);
    expect(Object.keys(stages)).toEqual([...STAGES]);
    expect(Number(stages.execution.p50_usec)).toBeGreaterThan(4500);
    const sum = Object.values(stages).reduce((time, { mean_usec }) => time + Number(mean_usec), 0);
    expect(sum).toBeCloseTo(Number(total.mean_usec), 1);
    expect(sum - stages.read.mean_usec).toBeLessThan((performance.now() - startedMs) * 1000);
    expect(total.histogram_usec.at(-1)).toBe(total.samples);
    expect(Number(stages['request-ring'].max_usec) > 0).toBe(mode === ON_WORKERS);
  });

  test('the timeline has each stage on the track of its thread', async () => {
    await sample('ECHO', 'private');
    const text = await redis.call('LATENCY', 'TIMELINE');
    const { traceEvents } = JSON.parse(text);
    const trackOf = (stage) => {
      const { tid } = traceEvents.find(({ name, args }) => name === stage && args.command === 'echo');
      return traceEvents.find((event) => event.ph === 'M' && event.tid === tid).args.name;
    };
    const socketThread = mode === ON_CORE ? 'core' : 'worker 1';
    expect(['parse', 'execution', 'write'].map(trackOf)).toEqual([socketThread, 'core', socketThread]);
    expect(text).not.toContain('private');
  });

  test('sampling outlasts requests that block, break off or end their connection, and leaves those out', async () => {
    await redis.call('CONFIG', 'SET', 'latency-stage-sampling', 1);
    for (const request of ['BLPOP none 0.001\r\n', '*2\r\n$3\r\nGET', 'QUIT\r\n', '*x\r\n', 'CLIENT REPLY OFF\r\n']) {
      for (let count = 0; count < 4; count++) {
        const client = await redis.connect();
        client.socket.end(request);
        await client.closed;
      }
    }
    await redis.call('CONFIG', 'SET', 'latency-stage-sampling', 3);
    await sample('TIME');
    expect(await stagesOf('blpop')).toEqual({});
    await redis.call('CONFIG', 'SET', 'latency-stage-sampling', 0);
    await redis.call('CONFIG', 'RESETSTAT');
    await redis.call('TIME');
    expect(await stagesOf()).toEqual({});
  });
});

test.each([
  ['4kb', 'between 262144 and'],
  ['300kb', 'power of two'],
])('a ring of %s is refused', (size, reason) => {
  expect(() => new Config([{ words: ['io-ring-size', size], origin: 'test' }])).toThrow(reason);
});

test('the smallest rings and batches, with lingering, carry large pipelines whole', async () => {
  const knobs = [
    '--io-ring-size',
    '256kb',
    '--io-request-batch-reads',
    1,
    '--io-reply-batch-size',
    1,
    '--io-linger-microseconds',
    200,
  ];
  const server = await serverForTest([...ON_WORKERS, ...knobs, '--latency-stage-sampling', 2]);
  const clients = await Promise.all([1, 2, 3].map(() => server.connect()));
  const values = [1, 70_000, 5, 900_000].map((length) => 'x'.repeat(length));
  const echoes = await Promise.all(clients.map((client) => client.pipeline(values.map((value) => ['ECHO', value]))));
  expect(echoes).toEqual(clients.map(() => values));
  const worker = (await clients[0].info('threads')).io_thread_1;
  // The rest of a large value is read at once, and counts too.
  expect(worker).toMatch(/batch_reads_max=[12],/);
  expect(Number(/reply_ring_peak_bytes=(\d+)/.exec(worker)[1])).toBeLessThanOrEqual(256 * 1024);
});
