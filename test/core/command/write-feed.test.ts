import { expect, test } from 'vitest';
import { Args } from '../../../src/core/command/args.ts';
import { Audience } from '../../../src/core/command/write-feed.ts';
import { createBareCore } from '../../support/bare-core.ts';
import { encode } from '../../support/client.ts';

test('a key that expires while clients are being woken is propagated at once, and by itself', () => {
  const { core, client } = createBareCore();
  const { executor, commands, keyspace, feed } = core;
  const run = (...words) => executor.runUnit(client, commands.find(Args.of(words)), Args.of(words));
  run('SET', 'k', 'v', 'PX', 100_000);
  const stream = feed.open(Audience.All);
  executor.afterUnit.add(() => {
    core.clock.nowMs += 1e15;
    keyspace.databases[0].lookUp(Args.of(['k']).bytes(0));
  });
  run('SET', 'other', 'v');
  expect(stream.take().toString()).toBe(
    [
      ['SELECT', 0],
      ['SET', 'other', 'v'],
      ['DEL', 'k'],
    ]
      .map(encode)
      .join(''),
  );
});
