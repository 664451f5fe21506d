import { Random } from '../../../src/numbers/random.ts';

const ODD_WORDS = [
  ...['', ' ', 'x', '\0', '\xff\r\n', '*', '-', '+', '(', '[', '$', '>', 'NX', 'XX', 'COUNT', 'LIMIT'],
  ...['0', '1', '-1', '-0', '01', '+1', '1.5', '1e3', '0x10', 'inf', '-inf', 'nan', '1e400'],
  ...['9223372036854775807', '-9223372036854775808', '9223372036854775808', '18446744073709551616'],
];

/** The seeded choices that a family builds its commands from. */
export class Dice {
  constructor(seed) {
    this.random = new Random(seed);
  }

  /** From `min` to `max`, inclusive. */
  int(min, max) {
    return min + this.random.below(max - min + 1);
  }

  chance(probability) {
    return this.random.fraction() < probability;
  }

  pick(...choices) {
    return choices[this.random.below(choices.length)];
  }

  /** The words, or none. Nested arrays in a command are flattened. */
  maybe(...words) {
    return this.chance(0.4) ? words : [];
  }

  times(min, max, make) {
    return Array.from({ length: this.int(min, max) }, make);
  }

  /** One of a few keys, so that commands meet each other's data. */
  key() {
    return `k${this.int(0, 3)}`;
  }

  /** A member or value: short, numeric, binary or long. */
  word() {
    if (this.chance(0.45)) return `m${this.int(0, 20)}`;
    if (this.chance(0.7)) return String(this.int(-5, 20) * this.pick(1, 1, 1, 1000, 2 ** 31));
    return this.chance(0.6) ? this.odd() : this.pick('a', 'b').repeat(this.pick(63, 64, 65, 300));
  }

  /** A word that tends to sit at an edge. */
  odd() {
    return this.pick(...ODD_WORDS);
  }
}
