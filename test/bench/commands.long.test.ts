import { expect, test } from 'vitest';
import { bundleEntryPoint } from '../../bench/clinic/bundle.js';
import { launch } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

test.each(['run', 'load/run', 'trace/run', 'clinic/run', 'profile/run', 'micro/run'])(
  'bench/%s.js has --help',
  async (name) => {
    const program = launch([process.execPath, `bench/${name}.js`, '--help']);
    expect([await program.exited, program.output]).toEqual([0, expect.stringMatching(/^Usage: npm run/)]);
  },
);

test("Clinic's entry point serves clients", async () => {
  const server = await serverForTest([], { command: [process.execPath, await bundleEntryPoint()] });
  const client = await server.connect();
  expect(
    await client.pipeline([
      ['SET', 'k', 'v'],
      ['EVAL', "return redis.call('GET', 'k')", 0],
    ]),
  ).toEqual(['OK', 'v']);
});
