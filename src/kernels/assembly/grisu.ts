/**
 * The digits of a double by Loitsch's Grisu2, which is how Redis prints scores.
 *
 * The double and the two ends of the interval that rounds to it are scaled by a power of ten in 64-bit arithmetic, and
 * the ends are drawn in by one unit to cover the error of that. Digits of the upper end are then produced until what
 * is left of it is less than the interval's width. The result always reads back as the same double. Because the
 * interval was narrowed, about one double in a thousand gets other digits than JavaScript's own, shortest, ones.
 */
import { digitCountOf, powerOfTen, ZERO } from './digits';
import { upperProduct } from './wide';

const FIRST_POWER = -348;
const POWER_STEP = 8;
const POWER_COUNT = 87;
/** The leading 64 bits, rounded, of every eighth power of ten. */
const POWERS = memory.data<u64>([
  0xfa8fd5a0081c0288, 0xbaaee17fa23ebf76, 0x8b16fb203055ac76, 0xcf42894a5dce35ea, 0x9a6bb0aa55653b2d,
  0xe61acf033d1a45df, 0xab70fe17c79ac6ca, 0xff77b1fcbebcdc4f, 0xbe5691ef416bd60c, 0x8dd01fad907ffc3c,
  0xd3515c2831559a83, 0x9d71ac8fada6c9b5, 0xea9c227723ee8bcb, 0xaecc49914078536d, 0x823c12795db6ce57,
  0xc21094364dfb5637, 0x9096ea6f3848984f, 0xd77485cb25823ac7, 0xa086cfcd97bf97f4, 0xef340a98172aace5,
  0xb23867fb2a35b28e, 0x84c8d4dfd2c63f3b, 0xc5dd44271ad3cdba, 0x936b9fcebb25c996, 0xdbac6c247d62a584,
  0xa3ab66580d5fdaf6, 0xf3e2f893dec3f126, 0xb5b5ada8aaff80b8, 0x87625f056c7c4a8b, 0xc9bcff6034c13053,
  0x964e858c91ba2655, 0xdff9772470297ebd, 0xa6dfbd9fb8e5b88f, 0xf8a95fcf88747d94, 0xb94470938fa89bcf,
  0x8a08f0f8bf0f156b, 0xcdb02555653131b6, 0x993fe2c6d07b7fac, 0xe45c10c42a2b3b06, 0xaa242499697392d3,
  0xfd87b5f28300ca0e, 0xbce5086492111aeb, 0x8cbccc096f5088cc, 0xd1b71758e219652c, 0x9c40000000000000,
  0xe8d4a51000000000, 0xad78ebc5ac620000, 0x813f3978f8940984, 0xc097ce7bc90715b3, 0x8f7e32ce7bea5c70,
  0xd5d238a4abe98068, 0x9f4f2726179a2245, 0xed63a231d4c4fb27, 0xb0de65388cc8ada8, 0x83c7088e1aab65db,
  0xc45d1df942711d9a, 0x924d692ca61be758, 0xda01ee641a708dea, 0xa26da3999aef774a, 0xf209787bb47d6b85,
  0xb454e4a179dd1877, 0x865b86925b9bc5c2, 0xc83553c5c8965d3d, 0x952ab45cfa97a0b3, 0xde469fbd99a05fe3,
  0xa59bc234db398c25, 0xf6c69a72a3989f5c, 0xb7dcbf5354e9bece, 0x88fcf317f22241e2, 0xcc20ce9bd35c78a5,
  0x98165af37b2153df, 0xe2a0b5dc971f303a, 0xa8d9d1535ce3b396, 0xfb9b7cd9a4a7443c, 0xbb764c4ca7a44410,
  0x8bab8eefb6409c1a, 0xd01fef10a657842c, 0x9b10a4e5e9913129, 0xe7109bfba19c0c9d, 0xac2820d9623bf429,
  0x80444b5e7aa7cf85, 0xbf21e44003acdd2d, 0x8e679c2f5e44ff8f, 0xd433179d9c8cb841, 0x9e19db92b4e31ba9,
  0xeb96bf6ebadf77d9, 0xaf87023b9bf0ee6b,
]);
/** Scaling leaves between this many bits after the binary point, so that the whole part fits a word. */
const MIN_FRACTION_BITS = 32;
const MAX_FRACTION_BITS = 60;

/** The result of the latest conversion: the number is the first `digitCount` digits, times 10 ** `lastPower`. */
export const DIGITS = memory.data(24);
export let digitCount = 0;
export let lastPower = 0;

function fractionBitsAfter(exponent: i32, index: i32): i32 {
  // 1741647 / 2^19 is the logarithm of ten, closely enough for these powers.
  return -(exponent + (((FIRST_POWER + index * POWER_STEP) * 1741647) >> 19) + 1);
}

/** Two neighbours in the table may both serve, and can give different digits. The first guess decides, as in Redis. */
function powerIndexFor(exponent: i32): i32 {
  const guess = i32(f64(-(exponent + POWER_COUNT)) * (Math.LOG10E * Math.LN2));
  let index = (guess - FIRST_POWER) / POWER_STEP;
  while (fractionBitsAfter(exponent, index) > MAX_FRACTION_BITS) index++;
  while (fractionBitsAfter(exponent, index) < MIN_FRACTION_BITS) index--;
  return index;
}

/** The upper half of the product, rounded. */
function scale(value: u64, by: u64): u64 {
  return inline.always(upperProduct(value, by)) + ((value * by) >> 63);
}

/**
 * `rest` starts as the interval's upper end. `width` reaches from there down to the lower end, and `distance` down to
 * the double itself.
 */
function takeDigits(rest: u64, width: u64, distance: u64, fractionBits: u64, firstPower: i32): void {
  const one = u64(1) << fractionBits;
  let to = DIGITS;
  let power = digitCountOf(rest >> fractionBits);
  let place: u64;
  do {
    const divisor = u32(powerOfTen(--power));
    const digit = u32(rest >> fractionBits) / divisor;
    store<u8>(to++, ZERO + digit);
    place = u64(divisor) << fractionBits;
    rest -= u64(digit) * place;
  } while (power > 0 && rest > width);
  for (let isDone = rest <= width; !isDone; isDone = rest < width, power--) {
    store<u8>(to++, ZERO + u32((rest * 10) >> fractionBits));
    rest = (rest * 10) & (one - 1);
    width *= 10;
    distance *= 10;
  }
  // The last digit is lowered for as long as that stays inside the interval and comes closer to the double.
  for (; width - rest >= place && distance > rest && distance - rest > place >> 1; rest += place) {
    store<u8>(to - 1, load<u8>(to - 1) - 1);
  }
  digitCount = i32(to - DIGITS);
  lastPower = firstPower + power;
}

/** For the double `significand * 2^exponent`, above zero. */
export function convertByGrisu(significand: u64, exponent: i32): void {
  const shift = clz(significand);
  const value = significand << shift;
  const halfStep = u64(1) << (shift - 1);
  // Just below a power of two, doubles lie twice as close together.
  const stepDown = significand === u64(1) << 52 ? halfStep >> 1 : halfStep;
  const index = powerIndexFor(exponent - i32(shift));
  const power = load<u64>(POWERS + (index << 3));
  const upper = scale(value + halfStep, power) - 1;
  const lower = scale(value - stepDown, power) + 1;
  const fractionBits = u64(fractionBitsAfter(exponent - i32(shift), index));
  takeDigits(upper, upper - lower, upper - scale(value, power), fractionBits, -(FIRST_POWER + index * POWER_STEP));
}
