import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { encode } from '../support/client.ts';
import { formCluster, slotOfKey, startNode } from '../support/cluster.ts';
import { waitFor } from '../support/process.ts';
import { ON_WORKERS } from '../support/server.ts';

let node;
beforeAll(async () => {
  node = await startNode([...ON_WORKERS, '--cluster-slot-stats-enabled', 'yes']);
  await formCluster([node]);
});
beforeEach(() => node.client.pipeline([['FLUSHALL'], ['CONFIG', 'RESETSTAT']]));
afterAll(() => node.stop());

async function figuresOf(key) {
  const [[, fields]] = await node.call('CLUSTER', 'SLOT-STATS', 'SLOTSRANGE', slotOfKey(key), slotOfKey(key));
  return Object.fromEntries(fields.flatMap((field, at) => (at % 2 === 0 ? [[field, fields[at + 1]]] : [])));
}

test.each([2, 3])('traffic is what crossed the connection, in RESP%i', async (protocol) => {
  const client = await node.connect();
  await client.call('HELLO', protocol);
  const commands = [
    ['SET', '{a}text', 'x'.repeat(200_000)],
    ['GET', '{a}text'],
    ['GET', '{a}none'],
    ['ZADD', '{a}ranks', 0.1, 'one', 2, 'two'],
    ['ZRANGE', '{a}ranks', 0, -1, 'WITHSCORES'],
    ['INCR', '{a}ranks'],
    ['BLPOP', '{a}none', 0.001],
    ['EVAL', "return redis.call('STRLEN', KEYS[1])", 1, '{a}text'],
  ];
  client.write(commands.map((command) => encode(command) + encode(['GET', 'b'])).join(''));
  const replies = await Promise.all([...commands, ...commands].map(() => client.readFull()));
  const figures = await figuresOf('a');
  expect(figures).toMatchObject({
    'key-count': 2,
    'network-bytes-in': commands.map(encode).join('').length,
    'network-bytes-out': replies.reduce((sum, { raw }, at) => sum + (at % 2 === 0 ? raw.length : 0), 0),
  });
  expect(figures['cpu-usec']).toBeGreaterThan(0);
  expect(figures['memory-bytes']).toBeGreaterThan(200_000);
});

test('ORDERBY ranks the slots, and takes only a figure that is on', async () => {
  await node.client.pipeline(['{a}1', '{b}1', '{b}2'].map((key) => ['SET', key, 1]));
  const ranking = async (...words) =>
    (await node.call('CLUSTER', 'SLOT-STATS', 'ORDERBY', ...words)).map(([slot]) => slot);
  expect(await ranking('key-count', 'LIMIT', 3)).toEqual([slotOfKey('b'), slotOfKey('a'), 0]);
  expect(await ranking('network-bytes-in', 'ASC')).toEqual([...Array(16).keys()]);
  await node.call('CONFIG', 'SET', 'cluster-slot-stats-enabled', 'mem net');
  await expect(ranking('cpu-usec')).rejects.toThrow('Unrecognized sort metric');
});

test('many keys are weighed in the background', async () => {
  await node.call('DEBUG', 'POPULATE', 30_000, '{a}', 100);
  const sizeBytes = await waitFor(async () => {
    const figure = (await figuresOf('a'))['memory-bytes'];
    return figure > 3_000_000 && figure;
  });
  expect(sizeBytes).toBeLessThan(5_000_000);
});
