import { describe, expect, test } from 'vitest';
import { Args } from '../../src/core/command/args.ts';
import { CommandError } from '../../src/core/command/errors.ts';
import { Audience } from '../../src/core/command/write-feed.ts';
import { Stage } from '../../src/core/execution/gates.ts';
import { attachScripting } from '../../src/server/features/scripting.ts';
import { createBareCore } from '../support/bare-core.ts';

function setUp() {
  const bare = createBareCore((core) => {
    attachScripting(core);
  });
  return { ...bare, writesOf: (source) => bare.run(['EVAL', source, 0]).writes };
}

describe('what is logged and replicated', () => {
  test("is a script's effects, even if it then fails", () => {
    const { writesOf } = setUp();
    expect(writesOf("redis.call('SET', 'k', 1, 'PX', 5) redis.call('GET', 'k') error()")).toEqual([
      ['SET', 'k', '1', 'PXAT', '1005'],
    ]);
    expect(writesOf("return redis.call('GET', 'k')")).toEqual([]);
  });

  test('is one transaction, for the audience that the script chooses', () => {
    const { core, client } = setUp();
    const streams = [Audience.Aof, Audience.Replicas].map((audience) => core.feed.open(audience));
    const source = `for index, audience in ipairs{'ALL', 'AOF', 'REPLICA', 'NONE'} do
      redis.set_repl(redis['REPL_' .. audience]) redis.call('INCR', 'to-' .. audience) end`;
    for (const args of [Args.of(['EVAL', source, 0]), Args.of(['INCR', 'to-both'])]) {
      core.executor.runUnit(client, core.commands.find(args), args);
    }
    expect(streams.map((stream) => String(stream.take()).match(/MULTI|EXEC|to-\w+/g))).toEqual([
      ['MULTI', 'to-ALL', 'to-AOF', 'EXEC', 'to-both'],
      ['MULTI', 'to-ALL', 'to-REPLICA', 'EXEC', 'to-both'],
    ]);
  });

  test('includes changes to libraries, but not to the script cache', () => {
    const { run } = setUp();
    const load = ['FUNCTION', 'LOAD', "#!lua name=a\nredis.register_function('f', function() end)"];
    expect(run(load)).toMatchObject({ writes: [load], changeCount: 1 });
    expect(run(load).writes).toEqual([]);
    expect(run(['FUNCTION', 'DELETE', 'a']).writes).toHaveLength(1);
    expect(run(['SCRIPT', 'LOAD', 'return 1']).writes).toEqual([]);
  });
});

test("the server's state can stop a script's first write, but permissions can stop any", () => {
  const { core, writesOf } = setUp();
  const refuse = (key) => (_client, _command, args) => (args.is(1, key) ? new CommandError('ERR no') : undefined);
  core.executor.gates.set(Stage.Disk, refuse('full'));
  core.executor.gates.set(Stage.Permissions, refuse('secret'));
  expect(writesOf("for _, key in ipairs{'full', 'k', 'full', 'secret'} do redis.pcall('INCR', key) end")).toEqual([
    ['INCR', 'k'],
    ['INCR', 'full'],
  ]);
});
