import { Config } from '../../../../src/config/config.ts';
import { Args } from '../../../../src/core/commands/args.ts';
import { createCore } from '../../../../src/core/core.ts';
import { Audience } from '../../../../src/core/write-feed.ts';
import { Doorbell } from '../../../../src/ring/doorbell.ts';
import { attachStreams } from '../../../../src/server/features/streams.ts';
import { parseReply } from '../../../support/client.ts';

/** A core with no sockets and nodes of three entries, whose clock reads 1000. `run` tells what a command caused. */
export function createRig(clientFlags = 0) {
  const config = new Config([{ words: ['stream-node-max-entries', '3'], origin: 'test' }]);
  const core = createCore({ config, hashSecret: [1, 2], seed: 1, bell: Doorbell.allocate(), links: [] });
  attachStreams(core);
  const { clock, keyspace, feed, executor, commands } = core;
  const client = core.clients.createInternal(clientFlags);
  const output = feed.open(Audience.All);
  const events = [];
  keyspace.context.hooks.event.add((_db, _class, event) => events.push(event));
  clock.nowMs = 1000;

  return function run(words) {
    const name = words[0].toLowerCase();
    const command = commands.named(name).subcommands?.get(words[1].toLowerCase()) ?? commands.named(name);
    executor.invoke(client, command, Args.of(words));
    feed.endUnit(false);
    const text = output.take().toString();
    const writes = [];
    for (let parsed = parseReply(text); parsed.value; parsed = parseReply(text, parsed.end)) writes.push(parsed.value);
    return { events: events.splice(0), writes: writes.filter(([first]) => first !== 'SELECT') };
  };
}
