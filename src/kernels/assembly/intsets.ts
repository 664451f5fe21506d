/** Merges ascending integers. Which side is the lower cannot be foreseen, so no branch depends on it. */
import { loadInteger } from './listpack-format';

const KEEPS_FIRST = 1;
const KEEPS_SECOND = 4;

function widen(to: usize, at: usize, end: usize, widthBytes: i32): usize {
  for (; at < end; at += widthBytes, to += 8) store<i64>(to, loadInteger(at, widthBytes));
  return to;
}

export function mergeIntegers(
  to: usize,
  a: usize,
  aEnd: usize,
  aWidthBytes: i32,
  b: usize,
  bEnd: usize,
  bWidthBytes: i32,
  kept: i32,
): usize {
  while (a < aEnd && b < bEnd) {
    const first = loadInteger(a, aWidthBytes);
    const second = loadInteger(b, bWidthBytes);
    const isBelow = i32(first < second);
    const isAbove = i32(first > second);
    store<i64>(to, first ^ ((first ^ second) & -i64(isAbove)));
    to += ((kept >> (1 - isBelow + isAbove)) & 1) << 3;
    a += aWidthBytes & (isAbove - 1);
    b += bWidthBytes & (isBelow - 1);
  }
  if (kept & KEEPS_FIRST) to = widen(to, a, aEnd, aWidthBytes);
  return kept & KEEPS_SECOND ? widen(to, b, bEnd, bWidthBytes) : to;
}
