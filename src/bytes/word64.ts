const WORD_RANGE = 2 ** 32;

/** The upper half of the product of two unsigned words. The double's rounding error is far below the half added. */
function multiplyHigh(a: number, b: number): number {
  return (((a >>> 0) * (b >>> 0) - (Math.imul(a, b) >>> 0)) / WORD_RANGE + 0.5) | 0;
}

/** An unsigned 64-bit register for hash functions. It wraps around, changes in place and allocates nothing. */
export class Word64 {
  high = 0;
  low = 0;

  static of(value: bigint): Word64 {
    return new Word64().set(Number(value >> 32n), Number(BigInt.asUintN(32, value)));
  }

  set(high: number, low: number): this {
    this.high = high | 0;
    this.low = low | 0;
    return this;
  }

  copy(other: Word64): this {
    return this.set(other.high, other.low);
  }

  /** Reads eight little-endian bytes. */
  load(view: DataView, at: number): this {
    return this.set(view.getInt32(at + 4, true), view.getInt32(at, true));
  }

  add(other: Word64): this {
    const low = (this.low + other.low) | 0;
    return this.set(this.high + other.high + (low >>> 0 < other.low >>> 0 ? 1 : 0), low);
  }

  multiply({ high, low }: Word64): this {
    const crossed = (Math.imul(this.high, low) + Math.imul(this.low, high)) | 0;
    return this.set(crossed + multiplyHigh(this.low, low), Math.imul(this.low, low));
  }

  xor(other: Word64): this {
    return this.set(this.high ^ other.high, this.low ^ other.low);
  }

  /** `x ^= x >> bits`, for 1 to 63 bits. */
  xorShifted(bits: number): this {
    const { high, low } = this;
    if (bits >= 32) return this.set(high, low ^ (high >>> (bits - 32)));
    return this.set(high ^ (high >>> bits), low ^ ((low >>> bits) | (high << (32 - bits))));
  }

  /** The upper 53 bits, as a number in [0, 1). */
  toFraction(): number {
    return ((this.high >>> 0) + (this.low >>> 11) / 2 ** 21) / WORD_RANGE;
  }

  toBigInt(): bigint {
    return (BigInt(this.high >>> 0) << 32n) | BigInt(this.low >>> 0);
  }
}
