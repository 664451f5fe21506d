import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { formatDouble, formatDoubleInFull, formatFixed, parseDouble } from '../../src/numbers/double.ts';
import { addLongDouble, addLongDoubleTexts, formatLongDouble, parseLongDouble } from '../../src/numbers/long-double.ts';
import { Random } from '../../src/numbers/random.ts';
import { describeBothKernels } from '../support/kernels.ts';

const random = new Random(1);
const draw = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const pick = (...choices) => choices[random.below(choices.length)];

/** Rich in zeros and nines, which make carries. */
const digits = (limit) => draw(random.below(limit), () => pick(0, 9, random.below(10), random.below(10))).join('');
const decimal = () =>
  `${pick('', '', '-', '+')}${digits(pick(4, 22))}${pick('', `.${digits(4)}`, `.${digits(23)}`)}` +
  pick('', '', '', `e${random.below(70) - 35}`, 'E+2');

/** Exactly halfway between two neighbours of so many bits, or the least step of its text above that. */
function nearTie(bits) {
  const odd =
    BigInt.asUintN(bits, (BigInt(random.int32()) << 32n) + BigInt(random.int32())) | (1n << BigInt(bits)) | 1n;
  const places = random.below(16);
  return `${odd * 5n ** BigInt(places) + pick(0n, 0n, 1n, -1n)}e-${places}`;
}

const DOUBLES = [
  ...draw(2098, (index) => 2 ** (index - 1074)),
  ...draw(1000, () => Math.abs(new Float64Array(Int32Array.of(random.int32(), random.int32()).buffer)[0])),
  ...draw(1000, () => Number(`${random.below(10 ** random.below(16))}e${random.below(60) - 30}`)),
].filter(Number.isFinite);
const FRACTIONS = draw(1000, () => (random.below(2 ** 53) + 1) / 2 ** random.below(63));
const TEXTS = [...draw(3000, decimal), ...draw(1000, () => nearTie(53))];
const PAIRS = [
  ...draw(3000, () => [decimal(), decimal()]),
  ...draw(500, () => [nearTie(64), pick('0', '-1e-27', '1e-20', '0.5')]),
  ...draw(200, decimal).map((text) => [text, `-${text}`]),
  ['18446744073709551615', '0.5'],
  ['9223372036854775807.5', '0.5'],
  ['0.999999999999999999', '0'],
];

describeBothKernels(() => {
  test('doubles get the digits that Redis 8.8 gave them', () => {
    const digest = createHash('sha1').update(DOUBLES.map(formatDouble).join(' ')).digest('hex');
    expect(digest).toBe('7d3d602365ea9c9ffd35ce1adc95a7057597242a');
  });

  test('decimals are rounded as JavaScript rounds them', () => {
    const expected = (text) => (/\d/.test(text.replace(/e.*/i, '')) ? Number(text) : undefined);
    expect(TEXTS.filter((text) => !Object.is(parseDouble(Slice.of(text)), expected(text)))).toEqual([]);
  });

  test("fixed and full precision agree with JavaScript's, which differ only in a tie", () => {
    const isTie = (exact, keptLength) => /^50*$/.test(exact.slice(keptLength));
    const wrongFixed = FRACTIONS.filter((value, index) => {
      const expected = value.toFixed(1 + (index % 18));
      return formatFixed(value, 1 + (index % 18)) !== expected && !isTie(value.toFixed(70), expected.length);
    });
    const wrongFull = FRACTIONS.filter((value) => {
      const expected = value.toPrecision(17);
      const trimmed = expected.replace(/\.?0*$/, '');
      return value >= 1e-4 && formatDoubleInFull(value) !== trimmed && !isTie(value.toPrecision(70), expected.length);
    });
    expect([...wrongFixed, ...wrongFull]).toEqual([]);
  });

  test('a sum of texts is the one that bigints give', () => {
    const differs = (pair) => {
      const [a, b] = pair.map(Slice.of);
      const sum = parseLongDouble(a) && parseLongDouble(b) && addLongDouble(parseLongDouble(a), parseLongDouble(b));
      return addLongDoubleTexts(a, b)?.toString() !== (sum && formatLongDouble(sum));
    };
    expect(PAIRS.filter(differs)).toEqual([]);
  });
});
