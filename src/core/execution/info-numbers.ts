/** Numbers as INFO shows them. Most are the same from one INFO to the next, so their texts are remembered. */
import { formatFixed } from '../../numbers/double.ts';

const UNITS = 'BKMGTP';
const PLACE_BITS = 6;

/** Each number has one place, which it takes from any other. */
function remembering(format: (value: number) => string): (value: number) => string {
  const values = new Float64Array(1 << PLACE_BITS).fill(Number.NaN);
  const texts = new Array<string>(1 << PLACE_BITS).fill('');
  return (value) => {
    const place = Math.imul(value, 0x9e37_79b1) >>> (32 - PLACE_BITS);
    if (values[place] !== value) {
      values[place] = value;
      texts[place] = format(value);
    }
    return texts[place];
  };
}

const formatHundredths = remembering((count) => formatFixed(count / 100, 2));

/** A ratio, a mean or a rate, with two decimals. */
export function twoDecimals(value: number): string {
  const count = Math.round(value * 100);
  // At a half, only the exact value says which way printf rounds.
  return count - value * 100 === 0.5 ? formatFixed(value, 2) : formatHundredths(count);
}

/** A size as the `_human` fields show it. */
export const humanBytes = remembering((bytes) => {
  let unit = 0;
  let amount = bytes;
  for (; amount >= 1024 && unit < UNITS.length - 1; unit++) amount /= 1024;
  return `${unit === 0 ? amount : formatFixed(amount, 2)}${UNITS[unit]}`;
});

export function percentage(share: number): string {
  return `${twoDecimals(share * 100)}%`;
}
