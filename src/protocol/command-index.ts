import type { Region } from '../bytes/region.ts';
import { lowerCaseByte, Slice } from '../bytes/slice.ts';

export const UNKNOWN_COMMAND = -1;

/**
 * What `find` gives for a name, in one number:
 *
 *     id: 16 bits, signed │ first key's index: 8 bits │ the name's length, while it is in the memo: 8 bits
 */
export type Match = number;
const MATCH_ID_SHIFT = 16;
const MATCH_KEY_SHIFT = 8;
const MATCH_BYTE_MASK = 0xff;

export const idOf = (match: Match): number => match >> MATCH_ID_SHIFT;
export const firstKeyIndexOf = (match: Match): number => (match >> MATCH_KEY_SHIFT) & MATCH_BYTE_MASK;

const MEMO_BITS = 7;
const WORD_PAIR_BYTES = 8;
const MEMO_NAME_BYTES = 2 * WORD_PAIR_BYTES;
// An entry of the memo has a name's first two words and its match. For a long name, it also has the last two.
const MEMO_LOW = 0;
const MEMO_HIGH = 1;
const MEMO_MATCH = 2;
const MEMO_TAIL = 3;
const MEMO_ENTRY_SHIFT = 3;

function memoEntryOf(mixed: number): number {
  return (Math.imul(mixed, 0x9e3779b1) >>> (32 - MEMO_BITS)) << MEMO_ENTRY_SHIFT;
}

/** What a parser must know of a command. Its position in the list is its id. */
export interface CommandOutline {
  /** In lower case. */
  readonly name: string;
  /** The argument that holds the first key, or 0 when that has no fixed place. */
  readonly firstKeyIndex: number;
}

/** Finds a command's id from the bytes of its name, in any letter case, without making a string. */
export class CommandIndex {
  private readonly names: Slice[];
  private readonly firstKeyIndexes: Uint8Array;
  private readonly idsByHash: Int16Array;
  private readonly longestName: number;
  private readonly memo = new Int32Array(1 << (MEMO_BITS + MEMO_ENTRY_SHIFT));

  constructor(outlines: readonly CommandOutline[]) {
    this.names = outlines.map(({ name }) => Slice.of(name));
    this.firstKeyIndexes = Uint8Array.from(outlines, ({ firstKeyIndex }) => firstKeyIndex);
    this.longestName = Math.max(0, ...this.names.map(({ length }) => length));
    this.idsByHash = new Int16Array(8 << (32 - Math.clz32(outlines.length))).fill(UNKNOWN_COMMAND);
    for (const [id, name] of this.names.entries()) {
      let slot = this.homeSlot(name.region.bytes, name.start, name.length);
      while (this.idsByHash[slot] !== UNKNOWN_COMMAND) slot = (slot + 1) & (this.idsByHash.length - 1);
      this.idsByHash[slot] = id;
    }
  }

  /** Clients send the same few spellings over and over, so those are remembered as words. */
  find(region: Region, start: number, length: number): Match {
    if (length > WORD_PAIR_BYTES && length <= MEMO_NAME_BYTES) return this.findLong(region, start, length);
    if (length > MEMO_NAME_BYTES || length === 0 || start + WORD_PAIR_BYTES > region.sizeBytes) {
      return this.search(region, start, length);
    }
    const { view } = region;
    // Shifting left drops the bytes that follow the name; a shift counts modulo 32.
    const shift = -length << 3;
    const low = view.getInt32(start, true) << (length < 4 ? shift : 0);
    const high = (view.getInt32(start + 4, true) << shift) & (length > 4 ? -1 : 0);
    const entry = memoEntryOf(low ^ (low >>> 15) ^ high);
    if (this.recalls(entry, low, high, length)) return this.memo[entry + MEMO_MATCH];
    return this.remember(entry, low, high, this.search(region, start, length) | length);
  }

  private findLong(region: Region, start: number, length: number): Match {
    const { view } = region;
    const { memo } = this;
    const low = view.getInt32(start, true);
    const high = view.getInt32(start + 4, true);
    const beforeLast = view.getInt32(start + length - 8, true);
    const last = view.getInt32(start + length - 4, true);
    const entry = memoEntryOf(low ^ (high >>> 7) ^ (last >>> 3));
    const hasTail = memo[entry + MEMO_TAIL] === beforeLast && memo[entry + MEMO_TAIL + 1] === last;
    if (hasTail && this.recalls(entry, low, high, length)) return memo[entry + MEMO_MATCH];
    memo[entry + MEMO_TAIL] = beforeLast;
    memo[entry + MEMO_TAIL + 1] = last;
    return this.remember(entry, low, high, this.search(region, start, length) | length);
  }

  private recalls(entry: number, low: number, high: number, length: number): boolean {
    const { memo } = this;
    const hasLength = (memo[entry + MEMO_MATCH] & MATCH_BYTE_MASK) === length;
    return hasLength && memo[entry + MEMO_LOW] === low && memo[entry + MEMO_HIGH] === high;
  }

  private remember(entry: number, low: number, high: number, match: Match): Match {
    this.memo[entry + MEMO_LOW] = low;
    this.memo[entry + MEMO_HIGH] = high;
    this.memo[entry + MEMO_MATCH] = match;
    return match;
  }

  private search({ bytes }: Region, start: number, length: number): Match {
    if (length > this.longestName) return UNKNOWN_COMMAND << MATCH_ID_SHIFT;
    for (let slot = this.homeSlot(bytes, start, length); ; slot = (slot + 1) & (this.idsByHash.length - 1)) {
      const id = this.idsByHash[slot];
      if (id === UNKNOWN_COMMAND) return id << MATCH_ID_SHIFT;
      const name = this.names[id];
      if (name.length !== length) continue;
      let matched = 0;
      while (matched < length && lowerCaseByte(bytes[start + matched]) === name.at(matched)) matched++;
      if (matched === length) return (id << MATCH_ID_SHIFT) | (this.firstKeyIndexes[id] << MATCH_KEY_SHIFT);
    }
  }

  private homeSlot(bytes: Buffer, start: number, length: number): number {
    let hash = 0;
    for (let index = 0; index < length; index++) hash = (Math.imul(hash, 31) + (bytes[start + index] | 0x20)) | 0;
    return hash & (this.idsByHash.length - 1);
  }
}
