/**
 * Redis's CRC-64 (Jones's polynomial, reflected, starting from zero), eight bytes a step.
 *
 * Table n gives the effect of one byte that has n more after it, so the eight look-ups of a step are independent. Each
 * 64-bit entry is two words, the low one first.
 */
import { Slice } from '../../bytes/slice.ts';
import { CHECKSUM_BYTES } from './format.ts';

const POLYNOMIAL = 0x95ac_9329_ac4b_c9b5n;
const STEP_BYTES = 8;
const WORD_BYTES = 4;

function makeTables(): Int32Array {
  const tables = new Int32Array(2 * 256 * STEP_BYTES);
  for (let byte = 0; byte < 256; byte++) {
    let crc = BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? POLYNOMIAL : 0n);
    tables[2 * byte] = Number(BigInt.asIntN(32, crc));
    tables[2 * byte + 1] = Number(crc >> 32n);
  }
  for (let at = 2 * 256; at < tables.length; at += 2) {
    const low = tables[at - 2 * 256];
    const high = tables[at - 2 * 256 + 1];
    tables[at] = ((low >>> 8) | (high << 24)) ^ tables[2 * (low & 0xff)];
    tables[at + 1] = (high >>> 8) ^ tables[2 * (low & 0xff) + 1];
  }
  return tables;
}

const TABLES = makeTables();

function entryAt(table: number, byte: number): number {
  return (table << 9) | ((byte & 0xff) << 1);
}

export class Crc64 {
  private low = 0;
  private high = 0;

  update({ region: { view, bytes }, start, end }: Slice): this {
    const t = TABLES;
    let { low, high } = this;
    let at = start;
    for (; at + STEP_BYTES <= end; at += STEP_BYTES) {
      const first = low ^ view.getInt32(at, true);
      const second = high ^ view.getInt32(at + WORD_BYTES, true);
      const a = entryAt(7, first);
      const b = entryAt(6, first >> 8);
      const c = entryAt(5, first >> 16);
      const d = entryAt(4, first >> 24);
      const e = entryAt(3, second);
      const f = entryAt(2, second >> 8);
      const g = entryAt(1, second >> 16);
      const h = entryAt(0, second >> 24);
      low = t[a] ^ t[b] ^ t[c] ^ t[d] ^ t[e] ^ t[f] ^ t[g] ^ t[h];
      high = t[a | 1] ^ t[b | 1] ^ t[c | 1] ^ t[d | 1] ^ t[e | 1] ^ t[f | 1] ^ t[g | 1] ^ t[h | 1];
    }
    for (; at < end; at++) {
      const entry = entryAt(0, low ^ bytes[at]);
      low = ((low >>> 8) | (high << 24)) ^ t[entry];
      high = (high >>> 8) ^ t[entry | 1];
    }
    this.low = low;
    this.high = high;
    return this;
  }

  /** As it is stored. */
  toBytes(): Slice {
    const bytes = Slice.allocate(CHECKSUM_BYTES);
    bytes.region.view.setInt32(bytes.start, this.low, true);
    bytes.region.view.setInt32(bytes.start + WORD_BYTES, this.high, true);
    return bytes;
  }
}
