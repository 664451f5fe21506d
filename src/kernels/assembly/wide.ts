/** What 64-bit arithmetic lacks. */

const LOW_HALF: u64 = 0xffffffff;

/** The upper half of the 128-bit product. */
export function upperProduct(a: u64, b: u64): u64 {
  const carried = (a >> 32) * (b & LOW_HALF) + (((a & LOW_HALF) * (b & LOW_HALF)) >> 32);
  const middle = (a & LOW_HALF) * (b >> 32) + (carried & LOW_HALF);
  return (a >> 32) * (b >> 32) + (carried >> 32) + (middle >> 32);
}

/** The part of `value << bits` that leaves the word, for 0 to 63 bits. */
export function spillOf(value: u64, bits: u64): u64 {
  return (value >> 1) >> (63 - bits);
}

/** One step of long division in base 2^32: `(upper * 2^32 + digit) / divisor`. The first guess is at most 2 too high. */
function quotientDigit(upper: u64, digit: u64, divisor: u64): u64 {
  const divisorHigh = divisor >> 32;
  let guess = upper / divisorHigh;
  let rest = upper - guess * divisorHigh;
  while (rest <= LOW_HALF && (guess > LOW_HALF || guess * (divisor & LOW_HALF) > ((rest << 32) | digit))) {
    guess--;
    rest += divisorHigh;
  }
  return guess;
}

/** The quotient of 128 bits by a divisor that has its top bit set and is above `high`. */
export function divideWide(high: u64, low: u64, divisor: u64): u64 {
  const first = quotientDigit(high, low >> 32, divisor);
  const rest = ((high << 32) | (low >> 32)) - first * divisor;
  return (first << 32) | quotientDigit(rest, low & LOW_HALF, divisor);
}
