import { type Server, startCluster, startServer } from 'redthread';

await using redis: Server = await startServer({ maxmemory: '10mb', save: [[60, 1]], seed: 1 });
await redis.clock.freeze(new Date());
// @ts-expect-error A delay needs its length.
await redis.delay('get');

await using cluster = await startCluster({ masters: 3, 'cluster-node-timeout': 500 });
await (await cluster.masterOf('k')).kill();
