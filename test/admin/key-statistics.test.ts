import { expect, test } from 'vitest';
import { HeaviestKeys } from '../../src/admin/hot-keys/heaviest-keys.ts';
import { waitFor } from '../support/process.ts';
import { ON_CORE, useServer } from '../support/server.ts';

const server = useServer([...ON_CORE, '--enable-debug-command', 'local']);
const say = (line) => server.call(...line.split(' '));

test('a heavy key is found among many light ones, even if it comes late', () => {
  const keys = new HeaviestKeys();
  for (let step = 0; step < 50_000; step++) keys.add(step > 30_000 && step % 100 === 0 ? 'hot' : `key${step}`, 1);
  expect(keys.top(1)).toEqual(['hot', 199]);
});

test('HOTKEYS ranks the keys of commands between START and STOP', async () => {
  await say('SET before 1');
  await say('HOTKEYS START METRICS 1 NET COUNT 2');
  for (const key of 'abbccc') await say(`SET ${key} 1`);
  await say('HOTKEYS STOP');
  await say(`SET after ${'x'.repeat(999)}`);
  const [report] = await say('HOTKEYS GET');
  expect(report.at(-1).filter((item) => typeof item === 'string')).toEqual(['c', 'b']);
  expect([await say('HOTKEYS RESET'), await say('HOTKEYS GET')]).toEqual(['OK', null]);
});

test('INFO keysizes counts a small keyspace at once, and a large one in the background', async () => {
  for (const line of ['SET a 12345', 'SETRANGE b 5000 x', 'RPUSH l a b c']) await say(line);
  expect(await say('INFO keysizes')).toBe(
    '# Keysizes\r\ndb0_distrib_strings_sizes:4=1,4K=1\r\ndb0_distrib_lists_items:2=1\r\n',
  );
  await say('DEBUG POPULATE 60000 key 16');
  await waitFor(async () => (await say('INFO keysizes')).includes('4=1,16=60000,4K=1'));
});

test('COMMANDLOG keeps large requests and replies once their thresholds are set', async () => {
  await say('CONFIG SET commandlog-request-larger-than 500 commandlog-reply-larger-than 500');
  for (const line of [`SET k ${'x'.repeat(500)}`, 'GET k', 'STRLEN k']) await say(line);
  await say('CONFIG SET commandlog-request-larger-than -1 commandlog-reply-larger-than -1');
  const namesIn = async (log) => (await say(`COMMANDLOG GET -1 ${log}`)).map(([, , , words]) => words[0]);
  expect([await namesIn('large-request'), await namesIn('large-reply')]).toEqual([['SET'], ['GET']]);
});

test('under an LRM policy only a change is a use', async () => {
  await say('CONFIG SET maxmemory-policy allkeys-lrm');
  await say('SET k 1');
  await server.call('RESTORE', 'k', 0, await say('DUMP k'), 'REPLACE', 'IDLETIME', 1000);
  await say('GET k');
  expect(await say('OBJECT IDLETIME k')).toBeGreaterThanOrEqual(1000);
  await say('INCR k');
  expect(await say('OBJECT IDLETIME k')).toBeLessThan(1000);
});
