import { expect, test } from 'vitest';
import { Config } from '../../src/config/config.ts';
import { createLoneCore } from '../support/bare-core.ts';

/** Opens a made-up connection on a core that has no sockets, and says whether it was let in. */
function admits(remoteHost, words = []) {
  const config = new Config(words.length > 0 ? [{ words, origin: 'test' }] : []);
  const { loop, clients } = createLoneCore({ config });
  loop.endpoints[0].opened(0, 1, {
    transport: 'tcp',
    remoteHost,
    remotePort: 1,
    localHost: '',
    localPort: 1,
    descriptor: 9,
  });
  return clients.byId.size === 1;
}

test('protected mode lets in this machine alone, until it is turned off', () => {
  expect(['127.0.0.1', '::1', '::ffff:127.0.0.1'].map((host) => admits(host))).toEqual([true, true, true]);
  expect(['192.0.2.1', '::12', '2001:db8::1', ''].map((host) => admits(host))).toEqual([false, false, false, false]);
  expect(admits('192.0.2.1', ['protected-mode', 'no'])).toBe(true);
});
