// Servers whose life is tied to a test or a suite.
import { afterAll, afterEach, beforeAll, beforeEach, describe, onTestFinished } from 'vitest';
import { startServer } from './process.ts';

export const ON_WORKERS = ['--io-threads', '2', '--io-core-clients', '0'];
export const SHUFFLED = ['--io-threads', '3', '--io-shuffle-interval', '2'];
export const ON_CORE = ['--io-threads', '1'];

/** A server for the current test alone. */
export async function serverForTest(args = [], options = {}) {
  const server = await startServer(args, options);
  onTestFinished(() => server.stop());
  return server;
}

/** One server for the suite. Each test finds it empty, with a new connection in `client`, which `call` and `raw` use. */
export function useServer(args = ON_WORKERS, options = {}) {
  const context = {
    server: undefined,
    client: undefined,
    connect: () => context.server.connect(),
    call: (...command) => context.client.call(...command),
    raw: (...command) => context.client.raw(...command),
  };
  beforeAll(async () => {
    context.server = await startServer(['--enable-debug-command', 'local', ...args], options);
  });
  beforeEach(async () => {
    context.client = await context.connect();
    await context.call('FLUSHALL');
  });
  afterEach(() => {
    context.server.closeClients();
    if (context.server.hasExited) throw new Error(`The server has exited:\n${context.server.output}`);
  });
  afterAll(() => context.server?.stop());
  return context;
}

/** Runs a suite with every connection on a worker, and again with every one on the core. `body` gets the arguments. */
export function describeInBothModes(title, body) {
  describe(`${title}, on workers`, () => body(ON_WORKERS));
  describe(`${title}, on the core`, () => body(ON_CORE));
}
