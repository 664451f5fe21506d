/**
 * Redis's CRC-64 (Jones's polynomial, reflected, starting from zero), sixteen bytes a step.
 *
 * Table n gives the effect of one byte that has n more after it, so the look-ups of a step are independent.
 */

const POLYNOMIAL: u64 = 0x95ac9329ac4bc9b5;
const STEP_BYTES: usize = 16;
const TABLE_BYTES: usize = 256 * 8;
const TABLES = memory.data(i32(STEP_BYTES * TABLE_BYTES), 16);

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

export function advanceCrc64(state: usize, at: usize, length: usize): void {
  if (effectOf(0, 1) === 0) fillTables();
  const end = at + length;
  let crc = load<u64>(state);
  for (; at + STEP_BYTES <= end; at += STEP_BYTES) {
    const rest = inline.always(effectOfWord(4, load<u32>(at, 8))) ^ inline.always(effectOfWord(0, load<u32>(at, 12)));
    const first = crc ^ load<u64>(at);
    crc = rest ^ inline.always(effectOfWord(12, u32(first))) ^ inline.always(effectOfWord(8, u32(first >> 32)));
  }
  for (; at < end; at++) crc = (crc >> 8) ^ effectOf(0, u32(crc) ^ load<u8>(at));
  store<u64>(state, crc);
}
