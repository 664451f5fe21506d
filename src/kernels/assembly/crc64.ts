/**
 * Redis's CRC-64 (Jones's polynomial, reflected, starting from zero), sixteen bytes a step.
 *
 * Table n gives the effect of one byte that has n more after it, so the look-ups of a step are independent.
 *
 * A long input is first folded into a short one with the same checksum. With the lags below, x^593 plus every
 * x^(593 - lag) is a multiple of the polynomial, and so is its eighth power, in which each step is a byte. So a byte may
 * be dropped if it is added to the bytes that follow it at those lags. That takes no table, and suits vectors.
 */

const POLYNOMIAL: u64 = 0x95ac9329ac4bc9b5;
const STEP_BYTES: usize = 16;
const TABLE_BYTES: usize = 256 * 8;
const TABLES = memory.data(i32(STEP_BYTES * TABLE_BYTES), 16);
/** The longest lag, in whole steps. */
const FOLD_BYTES: usize = 608;
const MIN_FOLDED_BYTES: usize = 2 * FOLD_BYTES;
const KEPT = memory.data(i32(FOLD_BYTES + STEP_BYTES), 16);

function effectOf(table: usize, byte: u32): u64 {
  return load<u64>(TABLES + table * TABLE_BYTES + ((byte & 0xff) << 3));
}

function fillTables(): void {
  for (let byte: u32 = 0; byte < 256; byte++) {
    let crc = u64(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
    store<u64>(TABLES + (byte << 3), crc);
  }
  for (let at = TABLES + TABLE_BYTES; at < TABLES + STEP_BYTES * TABLE_BYTES; at += 8) {
    const crc = load<u64>(at - TABLE_BYTES);
    store<u64>(at, (crc >> 8) ^ effectOf(0, u32(crc)));
  }
}

/** The effect of four bytes whose last has `table` more after it. */
function effectOfWord(table: usize, word: u32): u64 {
  const early = effectOf(table + 3, word) ^ effectOf(table + 2, word >> 8);
  return early ^ (effectOf(table + 1, word >> 16) ^ effectOf(table, word >> 24));
}

function advanceByTables(crc: u64, at: usize, length: usize): u64 {
  const end = at + length;
  for (; at + STEP_BYTES <= end; at += STEP_BYTES) {
    const rest = inline.always(effectOfWord(4, load<u32>(at, 8))) ^ inline.always(effectOfWord(0, load<u32>(at, 12)));
    const first = crc ^ load<u64>(at);
    crc = rest ^ inline.always(effectOfWord(12, u32(first))) ^ inline.always(effectOfWord(8, u32(first >> 32)));
  }
  for (; at < end; at++) crc = (crc >> 8) ^ effectOf(0, u32(crc) ^ load<u8>(at));
  return crc;
}

/** What the bytes before a vector add to it. `behind` is FOLD_BYTES before it. */
function foldedInto(behind: usize): v128 {
  let sum = v128.xor(v128.load(behind, FOLD_BYTES - 593), v128.load(behind, FOLD_BYTES - 589));
  sum = v128.xor(sum, v128.xor(v128.load(behind, FOLD_BYTES - 579), v128.load(behind, FOLD_BYTES - 506)));
  sum = v128.xor(sum, v128.xor(v128.load(behind, FOLD_BYTES - 461), v128.load(behind, FOLD_BYTES - 363)));
  sum = v128.xor(sum, v128.xor(v128.load(behind, FOLD_BYTES - 310), v128.load(behind, FOLD_BYTES - 308)));
  sum = v128.xor(sum, v128.xor(v128.load(behind, FOLD_BYTES - 221), v128.load(behind, FOLD_BYTES - 207)));
  return v128.xor(sum, v128.load(behind, FOLD_BYTES - 178));
}

function advanceByFolding(crc: u64, at: usize, length: usize): u64 {
  const droppedBytes = (length - FOLD_BYTES) & ~(STEP_BYTES - 1);
  memory.fill(at - FOLD_BYTES, 0, FOLD_BYTES);
  store<u64>(at, load<u64>(at) ^ crc);
  let behind = at - FOLD_BYTES;
  for (const end = behind + droppedBytes; behind < end; behind += STEP_BYTES) {
    v128.store(behind, v128.xor(v128.load(behind, FOLD_BYTES), inline.always(foldedInto(behind))), FOLD_BYTES);
  }
  // The bytes that are kept add nothing to each other.
  for (let kept: usize = 0; kept < length - droppedBytes; kept += STEP_BYTES, behind += STEP_BYTES) {
    v128.store(KEPT + kept, v128.xor(v128.load(behind, FOLD_BYTES), inline.always(foldedInto(behind))));
    v128.store(behind, i8x16.splat(0), FOLD_BYTES);
  }
  return advanceByTables(0, KEPT, length - droppedBytes);
}

export function advanceCrc64(state: usize, at: usize, length: usize): void {
  if (effectOf(0, 1) === 0) fillTables();
  if (ASC_FEATURE_SIMD) {
    if (length >= MIN_FOLDED_BYTES) {
      store<u64>(state, advanceByFolding(load<u64>(state), at, length));
      return;
    }
  }
  store<u64>(state, advanceByTables(load<u64>(state), at, length));
}
