// What the samples of each type are made with. See conformance.test.ts.
import { Random } from '../../src/numbers/random.ts';

export const FAR_MS = 4_102_444_800_000;
export const LONG = 'x'.repeat(70);

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const words = (count, prefix = 'm') => range(count, (index) => `${prefix}${index}`);

/** Text that compresses no better than random bytes. */
export function noise(length) {
  const random = new Random(length);
  return Buffer.from(range(length, () => random.below(256))).toString('latin1');
}
