import type { ServerOptions } from '../api.d.ts';
import { controlsOf, toServer } from '../host/handles.ts';
import { realClearImmediate, realSetImmediate } from '../host/real-timers.ts';
import { Remote } from '../host/remote.ts';
import type { NodeDescription } from '../supervisor/embedded-thread.ts';
import { JointClock } from './joint-clock.ts';
import type { KitOptions, TestServer } from './kit.d.ts';
import { pin } from './pinning.ts';
import { closeAll, closerOf } from './resources.ts';
import type { Runner } from './runner.ts';

const START_PATIENCE_MS = 60_000;
const CLOSING_PATIENCE_MS = 50;
const LINGER_MS = 10_000;

let userCount = 0;
let unpinners: (() => void)[] = [];

/** node-redis writes its commands in an immediate, which every runner fakes by default. Returns the way to let go. */
function keepImmediatesReal(): () => void {
  if (userCount++ === 0) {
    unpinners = [
      pin(globalThis, 'setImmediate', realSetImmediate),
      pin(globalThis, 'clearImmediate', realClearImmediate),
    ];
  }
  return () => {
    if (--userCount === 0) for (const unpin of unpinners) unpin();
  };
}

/** Jest and Node run the file's own last hooks after ours, so a server that still has clients waits for them to leave. */
async function stopWhenAlone(remote: Remote): Promise<void> {
  if (await remote.call('waitUntilAlone', CLOSING_PATIENCE_MS).catch(() => true)) return remote.stop();
  remote
    .call('waitUntilAlone', LINGER_MS)
    .finally(() => remote.stop())
    .catch(() => {});
}

/** The top of a CommonJS file cannot await, and that is where a test makes its clients and loads its application. */
function startNow(remote: Remote, options: ServerOptions): NodeDescription {
  try {
    return remote.callNow(START_PATIENCE_MS, 'startServer', options);
  } catch (error) {
    remote.stop().catch(() => {});
    throw error;
  }
}

/** The server does not keep the process alive, since a runner calls no hooks for a file whose tests are all skipped. */
export function useRedisWith(
  runner: Runner,
  options: ServerOptions = {},
  { reset = true }: KitOptions = {},
): TestServer {
  const remote = Remote.create(false);
  const description = startNow(remote, options);
  const server = toServer(remote, description);
  const serverClock = server.clock;
  const clock = new JointClock(serverClock, controlsOf(remote, description.id)('pulse'), runner.timers);
  const letGo = keepImmediatesReal();
  const ofFile: (() => unknown)[] = [];
  let ofTest: (() => unknown)[] | undefined;

  function endTest(): Promise<void> {
    const closers = ofTest ?? [];
    ofTest = undefined;
    return closeAll([() => clock.abandon(), ...closers]);
  }

  runner.beforeEach(async () => {
    // Not every runner calls the hooks after a test that has skipped itself.
    if (ofTest) await endTest();
    ofTest = [];
    // The last test may have killed it.
    await serverClock.now().catch(() => server.restart());
    if (reset) await server.reset();
  });
  runner.afterEach(endTest);
  runner.afterAll(() => closeAll([letGo, () => stopWhenAlone(remote), ...ofFile, endTest]));

  function use<Resource extends object>(resource: Resource): Resource {
    (ofTest ?? ofFile).push(closerOf(resource));
    return resource;
  }
  return Object.assign(server, { clock, serverClock, use });
}
