/** The layout of a listpack, as `core/structures/listpack-format.ts` describes it. */
export const HEADER_BYTES: usize = 6;
export const COUNT_AT: usize = 4;
export const END_MARK = 0xff;
export const STRING_6 = 0x80;
export const INTEGER_13 = 0xc0;
export const STRING_12 = 0xe0;
export const STRING_32 = 0xf0;
export const INTEGER_16 = 0xf1;
export const INTEGER_32 = 0xf3;
export const INTEGER_64 = 0xf4;

/** For the encodings from INTEGER_16 on. */
export function integerBytesOf(first: i32): i32 {
  return first === INTEGER_64 ? 8 : first - INTEGER_16 + 2;
}

/** A little-endian integer of up to 8 bytes. It reads 8. */
export function loadInteger(at: usize, sizeBytes: i32): i64 {
  const unusedBits = i64(64 - 8 * sizeBytes);
  return (load<i64>(at, 0, 1) << unusedBits) >> unusedBits;
}

/** What the two bytes of an element from INTEGER_13 on hold. */
export function loadInteger13(at: usize): i32 {
  return (((i32(load<u8>(at)) << 8) | i32(load<u8>(at, 1))) << 19) >> 19;
}

/** The length of a string from STRING_12 on. */
export function loadLength12(at: usize): i32 {
  return ((i32(load<u8>(at)) - STRING_12) << 8) | i32(load<u8>(at, 1));
}
