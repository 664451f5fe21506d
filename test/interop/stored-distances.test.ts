import { expect, onTestFinished, test } from 'vitest';
import { Random } from '../../src/numbers/random.ts';
import { startPeer } from '../support/peers.ts';
import { serverForTest } from '../support/server.ts';

const COUNT = 10_000;

test("STOREDIST gives Redis's digits, except where the C library rounds the wrong way", async () => {
  const redis = await startPeer('redis8');
  onTestFinished(() => redis.stop());
  const random = new Random(1);
  const members = Array.from({ length: COUNT }, (_, index) => index);
  const places = members.flatMap((member) => [random.fraction() * 360 - 180, random.fraction() * 170 - 85, member]);
  const distancesOn = async (server) => {
    const client = await server.connect();
    await client.call('GEOADD', 'places', ...places);
    await client.call('GEORADIUS', 'places', 13.4, 38.1, 30_000, 'km', 'STOREDIST', 'distances');
    return client.call('ZMSCORE', 'distances', ...members);
  };
  const [ours, theirs] = await Promise.all([await serverForTest(), redis].map(distancesOn));
  const differing = members.filter((member) => ours[member] !== theirs[member]);
  expect(ours).not.toContain(null);
  expect(differing.length / COUNT).toBeLessThan(0.005);
  for (const member of differing) expect(ours[member] / theirs[member]).toBeCloseTo(1, 12);
});
