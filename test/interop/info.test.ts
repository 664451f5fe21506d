import { expect, test } from 'vitest';
import { peerProgram } from '../support/peers.ts';
import { freePort, REDTHREAD, waitFor } from '../support/process.ts';
import { sentinelForTest } from '../support/sentinel.ts';
import { serverForTest } from '../support/server.ts';

const infoOf = async (command, args) => (await (await serverForTest(args, { command })).connect()).info();

/** Each gives the INFO of one kind of server, which `command` starts. */
const STATES = {
  'with an AOF': (command) => infoOf(command, ['--appendonly', 'yes']),
  'in a cluster': async (command) => infoOf(command, ['--cluster-enabled', 'yes', '--cluster-port', await freePort()]),
  'with no link to its master': async (command) => infoOf(command, ['--replicaof', '127.0.0.1', await freePort()]),
  async 'as a replica'(command) {
    const master = await serverForTest(['--repl-diskless-sync-delay', '0']);
    const client = await (await serverForTest(['--replicaof', '127.0.0.1', master.port], { command })).connect();
    await waitFor(async () => (await client.info()).master_link_status === 'up');
    return client.info();
  },
  'as a Sentinel': async (command) => (await sentinelForTest([], { command })).client.info(),
};

test.each(Object.entries(STATES))('INFO has every field that Redis 7.4 and 8.8 both have, %s', async (_, read) => {
  const [older, newer, ours] = await Promise.all(
    [[peerProgram('redis74')], [peerProgram('redis8')], REDTHREAD].map(read),
  );
  expect(Object.keys(older).filter((name) => name in newer && !(name in ours))).toEqual([]);
});
