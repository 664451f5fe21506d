import { startServer } from 'redthread';
import { afterAll, afterEach, beforeAll, beforeEach, onTestFinished } from 'vitest';
import { connect } from '../../support/client.ts';

export async function embeddedForTest(options) {
  const redis = await startServer(options);
  onTestFinished(redis.stop);
  return redis;
}

/** Runs one command on a connection of its own. */
export async function ask({ port }, ...command) {
  const client = await connect(port);
  return client.call(...command).finally(() => client.close());
}

/** One server for the suite, which is reset for each test. */
export function useEmbedded(options) {
  const t = { redis: undefined, client: undefined, call: (...command) => t.client.call(...command) };
  beforeAll(async () => {
    t.redis = await startServer(options);
  });
  beforeEach(async () => {
    await t.redis.reset();
    t.client = await connect(t.redis.port);
    await t.call('PING');
  });
  afterEach(() => t.client.close());
  afterAll(() => t.redis.stop());
  return t;
}
