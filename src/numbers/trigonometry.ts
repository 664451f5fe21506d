/**
 * Sine, cosine and arcsine rounded to the nearest double, as glibc's all but always are.
 *
 * JavaScript's own may be one bit off, which shows where a result is stored as a score. These are much slower: they sum
 * Taylor series in numbers of about 106 bits, each kept as a double and the error of that double.
 */
export type Trigonometry = Pick<Math, 'sin' | 'cos' | 'asin'>;

type Pair = readonly [value: number, error: number];

/** Multiplying by this cuts a double into halves whose products are exact (Veltkamp's method). */
const SPLITTER = 2 ** 27 + 1;
const NEGLIGIBLE = 2 ** -90;

function sum(a: number, b: number): Pair {
  const value = a + b;
  const shareOfB = value - a;
  return [value, a - (value - shareOfB) + (b - shareOfB)];
}

function upperHalf(a: number): number {
  return a * SPLITTER - (a * SPLITTER - a);
}

function product(a: number, b: number): Pair {
  const value = a * b;
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return [value, aHigh * bHigh - value + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh)];
}

function add(a: Pair, b: Pair): Pair {
  const [value, error] = sum(a[0], b[0]);
  return sum(value, error + a[1] + b[1]);
}

function multiply(a: Pair, factor: number): Pair {
  const [value, error] = product(a[0], factor);
  return sum(value, error + a[1] * factor);
}

function divide(a: Pair, divisor: number): Pair {
  const quotient = a[0] / divisor;
  return sum(quotient, add(a, product(-quotient, divisor))[0] / divisor);
}

/** The alternating series whose first term is x ** firstPower: cosine for 0, and sine for 1. */
function series(x: number, firstPower: 0 | 1): Pair {
  let term: Pair = [firstPower === 0 ? 1 : x, 0];
  let total = term;
  for (let power = firstPower + 2; Math.abs(term[0]) > Math.abs(total[0]) * NEGLIGIBLE; power += 2) {
    term = divide(multiply(multiply(term, x), -x), power * (power - 1));
    total = add(total, term);
  }
  return total;
}

/** For angles of half a turn or less, either way. */
export const ROUNDED_TRIGONOMETRY: Trigonometry = {
  sin: (x) => series(x, 1)[0],
  cos: (x) => series(x, 0)[0],
  asin(x) {
    const guess = Math.asin(x);
    // One step of Newton's method, which fails only where the sine is flat.
    return Math.abs(x) === 1 ? guess : guess - add(series(guess, 1), [-x, 0])[0] / Math.cos(guess);
  },
};
