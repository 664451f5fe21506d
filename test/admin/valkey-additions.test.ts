import { expect, test } from 'vitest';
import { ON_CORE, useServer } from '../support/server.ts';

const server = useServer(ON_CORE);
const say = (line) => server.call(...line.split(' ')).catch(({ message }) => message);

test('CLIENT LIST and KILL take filters of any kind, and their opposites', async () => {
  const other = await server.server.connect();
  await other.pipeline([
    ['CLIENT', 'SETNAME', 'other'],
    ['SELECT', 3],
    ['CLIENT', 'CAPA', 'redirect'],
  ]);
  const countOf = async (filters) => (await say(`CLIENT LIST ${filters}`)).split('\n').length - 1;
  expect(await countOf('NAME other DB 3 CAPA r FLAGS N IP 127.0.0.1')).toBe(1);
  expect(await countOf('NAME other NOT-DB 3')).toBe(0);
  expect(await say(`CLIENT KILL ID 9998 ${await other.call('CLIENT', 'ID')} 9999 NOT-TYPE pubsub`)).toBe(1);
});

test('a replica sends a client that can follow to its master', async () => {
  const master = await server.server.connect();
  await say('CLIENT CAPA redirect');
  await master.call('REPLICAOF', '127.0.0.1', server.server.port);
  const redirect = `REDIRECT 127.0.0.1:${server.server.port}`;
  const replies = [await say('GET k'), await say('READONLY'), await say('GET k'), await say('SET k v')];
  await master.call('REPLICAOF', 'NO', 'ONE');
  expect(replies).toEqual([redirect, 'OK', null, redirect]);
});

test('SCRIPT SHOW, ZSCAN NOSCORES and BGSAVE CANCEL', async () => {
  expect(await say(`SCRIPT SHOW ${await say('SCRIPT LOAD return(1)')}`)).toBe('return(1)');
  await say('ZADD z 1 a');
  expect(await say('ZSCAN z 0 NOSCORES')).toEqual(['0', ['a']]);
  const [, cancelled] = await server.client.pipeline([['BGSAVE'], ['BGSAVE', 'CANCEL']]);
  expect([cancelled, await say('BGSAVE CANCEL')]).toEqual([
    'Background saving cancelled',
    expect.stringMatching(/^ERR/),
  ]);
});

test('GEOSEARCH BYPOLYGON measures from the middle of the corners', async () => {
  await say('GEOADD g 0.5 0.5 a 0.9 0.2 b 2 2 c 0 0.5 d');
  expect(await say('GEOSEARCH g BYPOLYGON 3 0 0 1 0 1 1.1 WITHDIST ASC')).toEqual([
    ['a', '23737.6212'],
    ['b', '31895.3263'],
  ]);
  expect(await say('GEOSEARCH g BYPOLYGON 4 0 0 1 0 1 1')).toMatch(/at least 3 vertices/);
});
