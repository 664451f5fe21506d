import { expect, onTestFinished, test } from 'vitest';
import { ReplyError } from '../support/client.ts';
import { startPeer } from '../support/peers.ts';
import { serverForTest } from '../support/server.ts';
import { createRig } from '../types/stream/rig.ts';
import { Dice } from './fuzz/dice.ts';
import { family, withoutTimes } from './fuzz/families/streams.ts';

/** What a replica must agree on. As in Redis, reading history again raises delivery counts on the master alone. */
async function describeStream(client) {
  const groups = await client.call('XINFO', 'GROUPS', 'k0');
  const pending = await client.pipeline(groups.map(([, name]) => ['XPENDING', 'k0', name, '-', '+', 1000]));
  return {
    entries: await client.call('XRANGE', 'k0', '-', '+'),
    groups: withoutTimes(groups.map((group) => group.slice(0, 8))),
    pending: pending.map((rows) => rows.map(([id, consumer]) => [id, consumer])),
  };
}

test('Redis 7.2 accepts what random stream commands propagate, and ends up with the same stream', async () => {
  const nodeSize = ['--stream-node-max-entries', '3'];
  const [ours, theirs] = await Promise.all([serverForTest(nodeSize), startPeer('redis72')]);
  onTestFinished(() => theirs.stop());
  const [master, replica] = await Promise.all([ours.connect(), theirs.connect()]);
  for (let seed = 1; seed <= 20; seed++) {
    const dice = new Dice(seed);
    const commands = [
      ['XGROUP', 'CREATE', 'k0', 'g0', '$', 'MKSTREAM'],
      ...dice.times(300, 300, () => dice.pick(...family.commands)(dice)),
    ]
      .map((command) => command.flat(Number.POSITIVE_INFINITY).map(String))
      // The rig's clock stands at 1000, so nothing in it can have been idle for an hour.
      .filter((command) => !command.includes('3600000'));
    const run = createRig();
    await master.pipeline([['FLUSHALL'], ...commands]);
    const replies = await replica.pipeline([['FLUSHALL'], ...commands.flatMap((command) => run(command).writes)]);
    expect(replies.filter((reply) => reply instanceof ReplyError)).toEqual([]);
    expect(await describeStream(replica), `seed ${seed}`).toEqual(await describeStream(master));
  }
});
