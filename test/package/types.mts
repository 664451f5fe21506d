import { attach, type ControlUrl, open, type Server, startCluster, startServer } from 'redthread';
import { useRedis } from 'redthread/vitest';

await using redis: Server = await startServer({ maxmemory: '10mb', save: [[60, 1]], seed: 1, appendonly: true });
await redis.clock.freeze(new Date());
// @ts-expect-error A delay needs its length.
await redis.delay('get');
// @ts-expect-error There is no such directive.
await startServer({ maxmemroy: 1 });
// @ts-expect-error There is no such policy.
await startServer({ 'maxmemory-policy': 'allkeys-lur' });
await (await attach((await redis.share()) satisfies ControlUrl)).clock.advance(1);

await using cluster = await startCluster({ masters: 3, 'cluster-node-timeout': 500 });
await cluster.partition(await cluster.masterOf('k'));

await using db = await open('data', { appendfsync: 'always' });
(await db.call('GET', 'k')) satisfies string | null;
(await db.call('hgetall', 'k')) satisfies Record<string, string>;
(await db.callBuffer('GET', 'k')) satisfies Uint8Array | null;
(await db.call<number[]>('SMISMEMBER', 'k', 1)) satisfies number[];
(await db.transaction<[number]>([['INCR', 'n']])) satisfies [number];
await db.watch('n', async () => [['SET', 'n', Number(await db.call('GET', 'n')) + 1]]);
await db.subscribe('news', (message) => message.toUpperCase());
await (await attach('data')).call('PING');
// @ts-expect-error An argument cannot be missing.
await db.call('SET', 'k', undefined);

await useRedis({ hz: 20 }).clock.advance(1);
