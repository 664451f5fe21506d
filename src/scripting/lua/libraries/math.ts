import { type Arguments, intAt, numberAt } from '../arguments.ts';
import { argumentError, libraryError } from '../errors.ts';
import { power } from '../operators.ts';
import { type LuaFunction, NOTHING } from '../values.ts';
import type { Library } from './library.ts';

const RADIANS_PER_DEGREE = Math.PI / 180;
const INT32_MAX = 2 ** 31 - 1;

/** POSIX's `lrand48`, whose 48 bits of state are kept in two halves so that their products stay exact. */
const HALF = 2 ** 24;
const MULTIPLIER_HIGH = 0x5de;
const MULTIPLIER_LOW = 0xece66d;
const INCREMENT = 0xb;
const SEED_LOW_BITS = 0x330e;
const FIRST_SEED = 0x1234abcd;

class Rand48 {
  private high: number;
  private low: number;

  constructor(seed: number) {
    this.high = seed >>> 8;
    this.low = ((seed & 0xff) << 16) | SEED_LOW_BITS;
  }

  /** The top 31 bits of the next state. */
  next(): number {
    const low = this.low * MULTIPLIER_LOW + INCREMENT;
    this.high = (this.high * MULTIPLIER_LOW + this.low * MULTIPLIER_HIGH + Math.floor(low / HALF)) % HALF;
    this.low = low % HALF;
    return (this.high << 7) | (this.low >> 17);
  }
}

/** Scripts share one sequence, except that a script which sets a seed gets its own. */
export class RandomSequence {
  private readonly shared = new Rand48(FIRST_SEED);
  private current = this.shared;

  fraction(): number {
    return (this.current.next() % INT32_MAX) / INT32_MAX;
  }

  seed(seed: number): void {
    this.current = new Rand48(seed);
  }

  forgetSeed(): void {
    this.current = this.shared;
  }
}

function draw(fraction: number, args: Arguments): number {
  if (args.length === 0) return fraction;
  if (args.length > 2) throw libraryError('wrong number of arguments');
  const low = args.length === 2 ? intAt(args, 1) : 1;
  const high = intAt(args, args.length);
  if (low > high) throw argumentError(args.length, 'interval is empty');
  return Math.floor(fraction * (high - low + 1)) + low;
}

/** In steps, because a power of two alone can leave the range while the product is inside it. */
function scale(value: number, exponent: number): number {
  const bounded = Math.max(Math.min(exponent, 3000), -3000);
  const third = Math.trunc(bounded / 3);
  return value * 2 ** third * 2 ** third * 2 ** (bounded - 2 * third);
}

function frexp(value: number): number[] {
  if (value === 0 || !Number.isFinite(value)) return [value, 0];
  let exponent = Math.floor(Math.log2(Math.abs(value)));
  while (Math.abs(scale(value, -exponent)) >= 1) exponent++;
  return [scale(value, -exponent), exponent];
}

function modf(value: number): number[] {
  return [Math.trunc(value), Number.isFinite(value) || Number.isNaN(value) ? value % 1 : 0 * Math.sign(value)];
}

function unary(compute: (value: number) => number | number[]): LuaFunction {
  return (...args) => compute(numberAt(args, 1));
}

/** C reads the second argument first, so it is the one to be blamed if both are wrong. */
function binary(compute: (a: number, b: number) => number): LuaFunction {
  return (...args) => {
    const b = numberAt(args, 2);
    return compute(numberAt(args, 1), b);
  };
}

function extreme(args: Arguments, sign: number): number {
  let best = numberAt(args, 1);
  for (let position = 2; position <= args.length; position++) {
    const value = numberAt(args, position);
    if (value * sign > best * sign) best = value;
  }
  return best;
}

const AS_IN_JAVASCRIPT = 'acos asin atan cos cosh exp log log10 sin sinh tan tanh'.split(' ') as (keyof Math & 'sin')[];

export function mathLibrary(random: RandomSequence): Library {
  const fmod = binary((a, b) => a % b);
  return {
    ...Object.fromEntries(AS_IN_JAVASCRIPT.map((name) => [name, unary(Math[name])])),
    // The common ones have a function each, which lets V8 inline them.
    abs: (...args) => Math.abs(numberAt(args, 1)),
    ceil: (...args) => Math.ceil(numberAt(args, 1)),
    floor: (...args) => Math.floor(numberAt(args, 1)),
    sqrt: (...args) => Math.sqrt(numberAt(args, 1)),
    max: (...args) => extreme(args, 1),
    min: (...args) => extreme(args, -1),
    huge: Number.POSITIVE_INFINITY,
    pi: Math.PI,
    deg: unary((radians) => radians / RADIANS_PER_DEGREE),
    rad: unary((degrees) => degrees * RADIANS_PER_DEGREE),
    frexp: unary(frexp),
    modf: unary(modf),
    atan2: binary(Math.atan2),
    pow: binary(power),
    ldexp: binary((value, exponent) => scale(value, exponent | 0)),
    fmod,
    mod: fmod,
    random: (...args) => draw(random.fraction(), args),
    randomseed(...args) {
      random.seed(intAt(args, 1));
      return NOTHING;
    },
  };
}
