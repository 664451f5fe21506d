/**
 * The digits of a double by Loitsch's Grisu2, which is how Redis prints scores.
 *
 * The double and the two ends of the interval that rounds to it are scaled by a power of ten in 64-bit arithmetic, and
 * the ends are drawn in by one unit to cover the error of that. Digits of the upper end are then produced until what
 * is left of it is less than the interval's width. The result always reads back as the same double. Because the
 * interval was narrowed, about one double in a thousand gets other digits than JavaScript's own, shortest, ones.
 */

const WORD = 2 ** 32;
const FRACTION_HIGH_BITS = 20;
const HIDDEN_BIT = 1 << FRACTION_HIGH_BITS;
/** The power of two of the last bit of a double whose stored exponent is 0 or 1. */
const LOWEST_EXPONENT = -1074;
const ZERO = 0x30;

/** An unsigned 64-bit integer in two halves. A BigInt would be allocated anew by each operation. */
class Wide {
  high = 0;
  low = 0;

  /** `low` may be negative or too large, and is carried over. */
  set(high: number, low: number): this {
    const carry = Math.floor(low / WORD);
    this.high = high + carry;
    this.low = low - carry * WORD;
    return this;
  }

  /** For a small factor, or a power of two. */
  times(factor: number): this {
    return this.set(this.high * factor, this.low * factor);
  }

  /** Keeps the upper half of the 128-bit product, rounded. */
  scale(by: Wide): this {
    const { high, low } = this;
    const middle = lowProduct(high, by.low) + lowProduct(low, by.high) + highProduct(low, by.low) + WORD / 2;
    const carried = highProduct(high, by.low) + highProduct(low, by.high) + Math.floor(middle / WORD);
    return this.set(highProduct(high, by.high), lowProduct(high, by.high) + carried);
  }

  /** The difference from another number: rounded, but always of the right sign. */
  minus(high: number, low: number): number {
    return (this.high - high) * WORD + (this.low - low);
  }
}

function lowProduct(a: number, b: number): number {
  return Math.imul(a, b) >>> 0;
}

function highProduct(a: number, b: number): number {
  return Math.round((a * b - lowProduct(a, b)) / WORD);
}

/** 10 ** decimalExponent, as near as can be to significand * 2 ** exponent. */
interface PowerOfTen {
  readonly significand: Wide;
  readonly exponent: number;
  readonly decimalExponent: number;
}

const FIRST_POWER = -348;
const POWER_STEP = 8;
const POWER_COUNT = 87;
/** Scaling leaves between this many bits after the binary point, so that the whole part lies in the high word. */
const MIN_FRACTION_BITS = 32;
const MAX_FRACTION_BITS = 60;

const POWERS = Array.from({ length: POWER_COUNT }, (_, index): PowerOfTen => {
  const decimalExponent = FIRST_POWER + index * POWER_STEP;
  const exponent = Math.floor(decimalExponent * Math.log2(10)) - 63;
  const part = (tens: number, twos: number): bigint => (10n ** BigInt(Math.max(tens, 0))) << BigInt(Math.max(twos, 0));
  const rounded = ((2n * part(decimalExponent, -exponent)) / part(-decimalExponent, exponent) + 1n) / 2n;
  const significand = new Wide().set(Number(rounded >> 32n), Number(BigInt.asUintN(32, rounded)));
  return { significand, exponent, decimalExponent };
});

function fractionBitsAfter(exponent: number, power: PowerOfTen): number {
  return -(exponent + power.exponent + 64);
}

/** Two neighbours in the table may both serve, and can give different digits. The first guess decides, as in Redis. */
function powerFor(exponent: number): PowerOfTen {
  const guess = Math.trunc(-(exponent + POWER_COUNT) * Math.LOG10E * Math.LN2);
  let index = Math.trunc((guess - FIRST_POWER) / POWER_STEP);
  while (fractionBitsAfter(exponent, POWERS[index]) > MAX_FRACTION_BITS) index++;
  while (fractionBitsAfter(exponent, POWERS[index]) < MIN_FRACTION_BITS) index--;
  return POWERS[index];
}

/** The result of the latest `convert`: the number is the first `count` digits, times 10 ** `lastPower`. */
export class Grisu {
  readonly digits = new Uint8Array(24);
  count = 0;
  lastPower = 0;
  private readonly bits = new DataView(new ArrayBuffer(8));
  /** What the digits so far leave of the interval's upper end. */
  private readonly rest = new Wide();
  /** From the upper end down to the lower end, and down to the double itself. */
  private readonly width = new Wide();
  private readonly distance = new Wide();

  /** For a finite number above zero. */
  convert(value: number): this {
    const fractionBits = this.scaleInterval(value);
    const one = 1 << (fractionBits - MIN_FRACTION_BITS);
    this.count = 0;
    this.approach(this.takeWholeDigits(one) ?? this.takeFractionDigits(one));
    return this;
  }

  /** Returns how many bits the scaled numbers have after the binary point. */
  private scaleInterval(value: number): number {
    const { bits, rest, width, distance } = this;
    bits.setFloat64(0, value);
    const storedExponent = bits.getUint32(0) >>> FRACTION_HIGH_BITS;
    const high = (bits.getUint32(0) & (HIDDEN_BIT - 1)) | (storedExponent > 0 ? HIDDEN_BIT : 0);
    const low = bits.getUint32(4);
    const shift = high > 0 ? Math.clz32(high) : 32 + Math.clz32(low);
    const exponent = LOWEST_EXPONENT + Math.max(storedExponent - 1, 0) - shift;
    const power = powerFor(exponent);
    const unit = shift < 31 ? 1 << shift : 2 ** shift;
    // Just below a power of two, doubles lie twice as close together.
    const stepDown = high === HIDDEN_BIT && low === 0 ? unit / 4 : unit / 2;

    distance.set(high, low).times(unit);
    rest.set(distance.high, distance.low + unit / 2).scale(power.significand);
    rest.set(rest.high, rest.low - 1);
    width.set(distance.high, distance.low - stepDown).scale(power.significand);
    width.set(rest.high - width.high, rest.low - width.low - 1);
    distance.scale(power.significand);
    distance.set(rest.high - distance.high, rest.low - distance.low);
    this.lastPower = -power.decimalExponent;
    return fractionBitsAfter(exponent, power);
  }

  /** If these digits suffice, returns what the last one's place is worth. Like `one`, that is a high word. */
  private takeWholeDigits(one: number): number | undefined {
    const { rest, width } = this;
    let place = one;
    for (; place * 10 <= rest.high; place *= 10) this.lastPower++;
    for (; ; place /= 10, this.lastPower--) {
      this.takeDigit(place);
      if (rest.minus(width.high, width.low) <= 0) return place;
      if (place === one) return undefined;
    }
  }

  private takeFractionDigits(one: number): number {
    const { rest, width, distance } = this;
    do {
      rest.times(10);
      width.times(10);
      distance.times(10);
      this.lastPower--;
      this.takeDigit(one);
    } while (rest.minus(width.high, width.low) >= 0);
    return one;
  }

  private takeDigit(place: number): void {
    const digit = Math.floor(this.rest.high / place);
    this.rest.high -= digit * place;
    this.digits[this.count++] = ZERO + digit;
  }

  /** Lowers the last digit for as long as that stays inside the interval and comes closer to the double. */
  private approach(place: number): void {
    const { rest, width, distance } = this;
    while (width.minus(rest.high + place, rest.low) >= 0 && distance.minus(rest.high + place / 2, rest.low) > 0) {
      this.digits[this.count - 1]--;
      rest.high += place;
    }
  }
}
