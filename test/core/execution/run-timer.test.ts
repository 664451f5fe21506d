import { expect, test } from 'vitest';
import { CommandStats } from '../../../src/core/command/command-stats.ts';
import { RunTimer } from '../../../src/core/execution/run-timer.ts';
import { createBareCore } from '../../support/bare-core.ts';
import { useServer } from '../../support/server.ts';

const redis = useServer();
const callsOf = async (name) =>
  /calls=(\d+).*failed_calls=(\d+)/.exec((await redis.client.info('all'))[`cmdstat_${name}`]).slice(1);

test('every command of a run is counted, also where the run is cut short', async () => {
  await redis.call('RPUSH', 'list', 1);
  await redis.call('CONFIG', 'RESETSTAT');
  const gets = Array.from({ length: 50 }, (_, index) => ['GET', index % 10 === 0 ? 'list' : 'k']);
  const replies = await redis.client.pipeline([...gets, ['GET'], ['INFO', 'commandstats'], ...gets, ['GET']]);
  expect(replies[51]).toContain('cmdstat_get:calls=50,');
  expect(await callsOf('get')).toEqual(['100', '10']);
  expect((await redis.call('LATENCY', 'HISTOGRAM', 'get'))[1].slice(0, 2)).toEqual(['calls', 100]);
});

test('a low threshold logs each command of a run', async () => {
  await redis.client.pipeline([
    ['CONFIG', 'SET', 'slowlog-log-slower-than', 0],
    ['SLOWLOG', 'RESET'],
  ]);
  await redis.client.pipeline(Array.from({ length: 20 }, (_, index) => ['GET', index]));
  expect(await redis.call('SLOWLOG', 'LEN')).toBe(21);
  await redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', 10_000);
});

test('a listing that may pass over any number of expired fields is never timed in a run', () => {
  const { commands } = createBareCore().core;
  const names = ['hget', 'hgetall', 'hkeys', 'hvals', 'hscan', 'hrandfield'];
  expect(names.filter((name) => commands.named(name).isBrief)).toEqual(['hget']);
});

/** A run in which three commands have been put off. */
function startRun() {
  const [clock, arena] = [{ elapsedMs: 0 }, { usedBytes: 1e9 }];
  const client = { output: { outbox: { writer: { writtenBytes: 0 } } } };
  const command = { isBrief: true, stats: new CommandStats() };
  const timer = Object.assign(new RunTimer(clock, arena), { slowMicroseconds: 10_000 });
  for (let count = 0; count < 3; count++) expect(timer.mayDefer(client, command) && timer.defer()).toBe(true);
  return { clock, arena, client, command, timer };
}

test('a command that frees much memory ends its run, and gets the time', () => {
  const { arena, command, timer } = startRun();
  arena.usedBytes -= 1e8;
  expect(timer.defer()).toBe(false);
  expect([timer.share(50_003), command.stats.totalMicroseconds]).toEqual([50_000, 3]);
});

test('a run that is slow for no visible reason blames nobody, and makes timing exact for a second', () => {
  const { clock, client, command, timer } = startRun();
  expect(timer.share(1e6)).toBeLessThan(10_000);
  expect(timer.mayDefer(client, command)).toBe(false);
  clock.elapsedMs += 1000;
  expect(timer.mayDefer(client, command)).toBe(true);
});
