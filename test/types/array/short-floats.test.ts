import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { DoublePair } from '../../../src/numbers/double-pair.ts';
import { isShortDecimal, isShortFloat } from '../../../src/types/array/short-floats.ts';
import { createStore } from '../../support/store.ts';

test('a decimal is found to be a short float without printing it, exactly when printing says so', () => {
  const { random } = createStore();
  const digits = (count) => Array.from({ length: count }, () => random.below(10)).join('');
  const draw = () => `${random.below(2) ? '-' : ''}${digits(random.below(9))}.${digits(random.below(8))}`;
  const texts = ['582.088279', '1.5', '4.0', '17', ...Array.from({ length: 60_000 }, draw)];
  const value = new DoublePair();
  const verdicts = texts.map(Slice.of).flatMap((text) => {
    if (!value.readDecimal(text)) return [];
    return { text: `${text}`, quick: isShortDecimal(text, value), exact: isShortFloat(text, value.high) };
  });
  expect(verdicts.filter(({ quick, exact }) => quick !== exact)).toEqual([]);
  expect(verdicts.slice(0, 4).map(({ quick }) => quick)).toEqual([false, true, true, false]);
});
