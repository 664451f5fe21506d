import { expect, onTestFinished, test } from 'vitest';
import { ReplyError } from '../support/client.ts';
import { startPeer } from '../support/peers.ts';
import { waitFor } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';
import { embeddings, fp32 } from '../support/vectors.ts';

const ARGS = ['--enable-debug-command', 'local', '--repl-diskless-sync-delay', '0'];
const SETTINGS = {
  int8: [[], []],
  floats: [
    ['REDUCE', 20],
    ['NOQUANT', 'M', 4],
  ],
  bits: [[], ['BIN', 'M', 24]],
};
const draw = embeddings(96);

/** Adds new elements to each set, and removes some older ones. */
async function grow(client, from, to) {
  const commands = Object.entries(SETTINGS).flatMap(([key, [before, after]]) =>
    Array.from({ length: to - from }, (_, index) => from + index).flatMap((name) => [
      ['VADD', key, ...before, ...fp32(draw()), name, ...after, ...(name % 3 ? ['SETATTR', `{"n":${name}}`] : [])],
      ...(name % 5 === 0 ? [['VREM', key, name >> 1]] : []),
    ]),
  );
  expect((await client.pipeline(commands)).filter((reply) => reply instanceof ReplyError)).toEqual([]);
}

async function recallOf(client, key) {
  const searches = Array.from({ length: 50 }, () => ['VSIM', key, ...fp32(draw())]);
  const found = await client.pipeline(searches);
  const truths = await client.pipeline(searches.map((search) => [...search, 'TRUTH']));
  return found.flatMap((names, index) => names.filter((name) => truths[index].includes(name))).length / 500;
}

test.each(['redthread', 'Redis'])(
  'a replica takes the vector sets of %s, follows them and searches them',
  async (first) => {
    const servers = await Promise.all([serverForTest(ARGS), startPeer('redis8', ARGS)]);
    onTestFinished(() => servers[1].stop());
    const ordered = first === 'Redis' ? servers.toReversed() : servers;
    const [master, replica] = await Promise.all(ordered.map((server) => server.connect()));
    const expectCaughtUp = async () => {
      const marker = String(await master.call('INCR', 'marker'));
      await waitFor(async () => (await replica.call('GET', 'marker').catch(() => undefined)) === marker);
      expect(await replica.call('DEBUG', 'DIGEST')).toBe(await master.call('DEBUG', 'DIGEST'));
    };
    await grow(master, 0, 2000);
    await replica.call('REPLICAOF', '127.0.0.1', ordered[0].port);
    await expectCaughtUp();
    const linksOf = async (client) => (await client.call('VLINKS', 'int8', 1999)).map((names) => names.sort());
    expect(await linksOf(replica)).toEqual(await linksOf(master));

    await grow(master, 2000, 2500);
    await expectCaughtUp();
    for (const key of ['int8', 'floats']) expect(await recallOf(replica, key)).toBeGreaterThan(0.97);
    for (const key of Object.keys(SETTINGS)) {
      expect(await master.call('RESTORE', key, 0, await replica.call('DUMP', key), 'REPLACE')).toBe('OK');
    }
    await expectCaughtUp();
  },
);
