import { expect, test } from 'vitest';
import { ON_CORE, useServer } from '../support/server.ts';

const server = useServer(ON_CORE);

/** The messages that some commands cause. */
async function eventsOf(letters, lines) {
  const listener = await server.server.connect();
  await listener.call('PSUBSCRIBE', '*');
  const commands = [`CONFIG SET notify-keyspace-events ${letters}`, ...lines, 'PUBLISH end .'];
  await server.client.pipeline(commands.map((line) => line.split(' ')));
  const events = [];
  for (;;) {
    const [, , channel, message] = await listener.read();
    if (channel === 'end') return events;
    events.push(`${channel.replace(/__|@0/g, '')} ${message}`);
  }
}

test('a value that takes the place of another is announced, and so is a change of type', async () => {
  const lines = ['SET a 1', 'INCR a', 'SET a 2', 'SADD s 1', 'SUNIONSTORE a s', 'RENAME s a'];
  expect(await eventsOf('Koc', lines)).toEqual(
    ['overwritten', 'overwritten', 'type_changed', 'overwritten'].map((event) => `keyspace:a ${event}`),
  );
});

test("a hash's events name the fields that changed", async () => {
  await server.call('HSET', 'h', 'a', 1, 'bb', 2, 'c', 3);
  expect(await eventsOf('hSTIV', ['HDEL h a missing bb'])).toEqual([
    'subkeyspace:h hdel|1:a,2:bb',
    'subkeyevent:hdel 1:h|1:a,2:bb',
    'subkeyspaceitem:h\na hdel',
    'subkeyspaceitem:h\nbb hdel',
    'subkeyspaceevent:hdel|h 1:a,2:bb',
  ]);
});
