/** What 64-bit arithmetic lacks. */

const LOW_HALF: u64 = 0xffffffff;

/** The upper half of the 128-bit product. */
export function upperProduct(a: u64, b: u64): u64 {
  const carried = (a >> 32) * (b & LOW_HALF) + (((a & LOW_HALF) * (b & LOW_HALF)) >> 32);
  const middle = (a & LOW_HALF) * (b >> 32) + (carried & LOW_HALF);
  return (a >> 32) * (b >> 32) + (carried >> 32) + (middle >> 32);
}
