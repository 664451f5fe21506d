/**
 * The small encodings that Redis had before listpacks, into which they are converted.
 *
 *     ziplist:  total bytes: 4 │ offset of the last entry: 4 │ count: 2, or 65535 │ entry … │ 0xFF      (up to 6.2)
 *     entry:    size of the entry before it │ encoding │ data
 *
 *     00LLLLLL, 01LLLLLL + 1 byte, 10000000 + 4 bytes     a string, with its big-endian length
 *     0xC0, 0xD0, 0xE0, 0xF0, 0xFE                        an integer of 2, 4, 8, 3 or 1 bytes
 *     0xF1 to 0xFD                                        0 to 12
 *
 *     zipmap:   count: 1, or 254 │ (size │ field │ size │ spare bytes: 1 │ value │ spare) … │ 0xFF        (up to 2.4)
 *
 * A size is one byte, or 254 and four more.
 */
import type { Slice } from '../../bytes/slice.ts';
import { readInt64 } from '../../numbers/int64.ts';
import type { Element } from '../structures/listpack.ts';
import { ListpackBuilder } from './listpack-builder.ts';

const END_MARK = 0xff;
const LONG_SIZE = 254;
const UNKNOWN_ZIPLIST_COUNT = 0xffff;
const UNKNOWN_ZIPMAP_COUNT = 254;
const STRING_14 = 0x40;
const STRING_32 = 0x80;
const FIRST_INTEGER = 0xc0;
const IMMEDIATE_ZERO = 0xf1;
const IMMEDIATE_MAX = 0xfd;
const INTEGER_BYTES = new Map([
  [0xc0, 2],
  [0xd0, 4],
  [0xe0, 8],
  [0xf0, 3],
  [0xfe, 1],
]);

const DAMAGED = Symbol('damaged');

/** Reads up to the end mark, and throws DAMAGED rather than pass it. */
class Scanner {
  position = 0;

  constructor(private readonly bytes: Slice) {
    check(bytes.length > 0 && bytes.at(bytes.length - 1) === END_MARK);
  }

  get isAtEnd(): boolean {
    return this.position === this.bytes.length - 1;
  }

  take(length: number): Slice {
    check(this.position + length < this.bytes.length);
    this.position += length;
    return this.bytes.sub(this.position - length, this.position);
  }

  unsigned(sizeBytes = 1): number {
    const { region, start } = this.take(sizeBytes);
    return region.bytes.readUIntLE(start, sizeBytes);
  }

  size(): number {
    const first = this.unsigned();
    check(first !== END_MARK);
    return first === LONG_SIZE ? this.unsigned(4) : first;
  }
}

function check(condition: boolean): asserts condition {
  if (!condition) throw DAMAGED;
}

function readEntry(scanner: Scanner): Element {
  const encoding = scanner.unsigned();
  if (encoding < STRING_14) return scanner.take(encoding);
  if (encoding < STRING_32) return scanner.take(((encoding - STRING_14) << 8) | scanner.unsigned());
  if (encoding < FIRST_INTEGER) return scanner.take(scanner.take(4).toBuffer().readUInt32BE());
  if (encoding >= IMMEDIATE_ZERO && encoding <= IMMEDIATE_MAX) return encoding - IMMEDIATE_ZERO;
  const sizeBytes = INTEGER_BYTES.get(encoding);
  check(sizeBytes !== undefined);
  const { region, start } = scanner.take(sizeBytes);
  return sizeBytes === 8 ? readInt64(region.view, start) : region.bytes.readIntLE(start, sizeBytes);
}

function convert(bytes: Slice, read: (scanner: Scanner, builder: ListpackBuilder) => void): Slice | undefined {
  try {
    const builder = new ListpackBuilder();
    read(new Scanner(bytes), builder);
    return builder.finish();
  } catch (error) {
    if (error === DAMAGED) return undefined;
    throw error;
  }
}

/** Undefined if it is damaged. */
export function ziplistToListpack(ziplist: Slice): Slice | undefined {
  return convert(ziplist, (scanner, builder) => {
    check(scanner.unsigned(4) === ziplist.length);
    const statedLast = scanner.unsigned(4);
    const statedCount = scanner.unsigned(2);
    let last = scanner.position;
    while (!scanner.isAtEnd) {
      const { position } = scanner;
      check(scanner.size() === position - last);
      builder.append(readEntry(scanner));
      last = position;
    }
    check(statedLast === last && (statedCount === builder.count || statedCount === UNKNOWN_ZIPLIST_COUNT));
  });
}

/** Undefined if it is damaged. */
export function zipmapToListpack(zipmap: Slice): Slice | undefined {
  return convert(zipmap, (scanner, builder) => {
    const statedCount = scanner.unsigned();
    while (!scanner.isAtEnd) {
      builder.append(scanner.take(scanner.size()));
      const length = scanner.size();
      const spareBytes = scanner.unsigned();
      builder.append(scanner.take(length));
      scanner.take(spareBytes);
    }
    check(statedCount >= UNKNOWN_ZIPMAP_COUNT || 2 * statedCount === builder.count);
  });
}
