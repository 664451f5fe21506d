import { expect, onTestFinished, test } from 'vitest';
import { formatDouble, formatDoubleInFull } from '../../src/numbers/double.ts';
import { Random } from '../../src/numbers/random.ts';
import { startPeer } from '../support/peers.ts';

const COUNT = Number(process.env.DOUBLE_COUNT ?? 20_000);

function sampleDoubles() {
  const random = new Random(1);
  const kinds = [
    () => new Float64Array(Int32Array.of(random.int32(), random.int32()).buffer)[0],
    () => random.fraction() * 10 ** (random.below(50) - 25),
    () => Number(`${random.below(10 ** random.below(16))}e${random.below(60) - 30}`),
    () => random.below(2 ** 40) / 2 ** random.below(30),
  ];
  const powersOfTwo = Array.from({ length: 2098 }, (_, index) => 2 ** (index - 1074));
  const drawn = Array.from({ length: COUNT }, (_, index) => kinds[index % kinds.length]());
  return [...powersOfTwo, ...drawn].filter(Number.isFinite);
}

test('doubles are printed as Redis prints them, in replies and by ZSCAN', async () => {
  const redis = await startPeer('redis8');
  onTestFinished(() => redis.stop());
  const client = await redis.connect();
  const values = sampleDoubles();
  const printed = await client.pipeline(values.map((value, index) => ['ZINCRBY', 'z', value, index]));
  expect(values.filter((value, index) => formatDouble(value) !== printed[index]).slice(0, 10)).toEqual([]);

  const [, pairs] = await client.call('ZSCAN', 'z', 0, 'COUNT', values.length * 2);
  const wrong = pairs.filter((text, at) => at % 2 === 1 && formatDoubleInFull(values[pairs[at - 1]]) !== text);
  expect(wrong.slice(0, 10)).toEqual([]);
});
