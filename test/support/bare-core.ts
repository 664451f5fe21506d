// A core with no sockets, for tests of what commands propagate, announce and count.
import { Config } from '../../src/config/config.ts';
import { Args } from '../../src/core/command/args.ts';
import { Audience } from '../../src/core/command/write-feed.ts';
import { createCore } from '../../src/core/core.ts';
import { Doorbell } from '../../src/ring/doorbell.ts';
import { attachTypes } from '../../src/types/index.ts';
import { parseReply } from './client.ts';

/** It never waits on its doorbell. Nobody would ring, and the wait would keep all its memory for good. */
export function createLoneCore(environment) {
  const core = createCore({ hashSecret: [1, 2], seed: 1, bell: Doorbell.allocate(), links: [], ...environment });
  core.loop.sleeper.sleep = () => true;
  return core;
}

/** It has every type, and `attach` gives it other features. The clock stands at 1000. */
export function createBareCore(attach = undefined) {
  const core = createLoneCore({ config: new Config([]) });
  attachTypes(core);
  attach?.(core);
  const { context } = core.keyspace;
  const client = core.clients.createInternal(0);
  const stream = core.feed.open(Audience.All);
  const events = [];
  context.hooks.event.add((_db, _class, event) => events.push(event));
  core.clock.nowMs = 1000;

  function run(words) {
    const args = Args.of(words);
    const changesBefore = context.changeCount;
    core.executor.invoke(client, core.commands.find(args), args);
    core.feed.endUnit(false);
    const text = stream.take().toString();
    const writes = [];
    for (let next = parseReply(text); next.value; next = parseReply(text, next.end)) writes.push(next.value);
    return {
      writes: writes.filter(([name]) => name !== 'SELECT'),
      events: events.splice(0),
      changeCount: context.changeCount - changesBefore,
    };
  }
  return { core, client, run };
}
