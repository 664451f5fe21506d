/** BITFIELD's types of integer, from u1 to u63 and from i1 to i64. */

import { MAX_SHORT_WIDTH, readBits, readShortBits, writeBits, writeShortBits } from '../../bytes/bits.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { narrow, parseInt64Range } from '../../numbers/int64.ts';

const MAX_WIDTH = 64;
const SIGNED_MARK = 'i'.charCodeAt(0);
const UNSIGNED_MARK = 'u'.charCodeAt(0);

export class FieldType {
  readonly min: Int64;
  readonly max: Int64;

  constructor(
    readonly width: number,
    readonly isSigned: boolean,
  ) {
    const count = 1n << BigInt(width);
    this.min = isSigned ? narrow(-count / 2n) : 0;
    this.max = narrow((isSigned ? count / 2n : count) - 1n);
  }

  /** The value in range that has the same lowest bits. */
  wrap(value: Int64): Int64 {
    const { width, isSigned } = this;
    if (typeof value === 'number' && width <= MAX_SHORT_WIDTH) {
      const shift = MAX_SHORT_WIDTH - width;
      return isSigned ? (value << shift) >> shift : (value << shift) >>> shift;
    }
    return narrow(isSigned ? BigInt.asIntN(width, BigInt(value)) : BigInt.asUintN(width, BigInt(value)));
  }

  read(bytes: Slice, position: number): Int64 {
    const { width } = this;
    return this.wrap(
      width <= MAX_SHORT_WIDTH ? readShortBits(bytes, position, width) : readBits(bytes, position, width),
    );
  }

  /** The value must be in range. */
  write(bytes: Slice, position: number, value: Int64): void {
    const { width } = this;
    if (width <= MAX_SHORT_WIDTH) writeShortBits(bytes, position, width, Number(value));
    else writeBits(bytes, position, width, BigInt(value));
  }
}

const made: FieldType[] = [];

/** The type that a name such as "u8" stands for, if any. */
export function fieldTypeNamed(name: Slice): FieldType | undefined {
  const isSigned = name.length > 0 && name.at(0) === SIGNED_MARK;
  if (name.length === 0 || (!isSigned && name.at(0) !== UNSIGNED_MARK)) return undefined;
  const width = parseInt64Range(name.region, name.start + 1, name.length - 1);
  if (typeof width !== 'number' || width < 1 || width > (isSigned ? MAX_WIDTH : MAX_WIDTH - 1)) return undefined;
  const index = 2 * width + Number(isSigned);
  made[index] ??= new FieldType(width, isSigned);
  return made[index];
}
