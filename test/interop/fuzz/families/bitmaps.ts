const bytes = (d, length) =>
  String.fromCharCode(...d.times(length, length, () => d.pick(0, 0, 255, 255, d.int(0, 255))));
const index = (d) => d.pick(d.int(-8, 8), d.int(-100, 100));
const field = (d) => [
  `${d.pick('i', 'u')}${d.pick(1, 4, 8, 32, 63, 64, d.int(1, 64))}`,
  d.pick(d.int(0, 80), `#${d.int(0, 3)}`),
];
const operand = (d) =>
  d.pick(d.int(-3, 3), d.int(-300, 300), d.int(-(2 ** 40), 2 ** 40), '9223372036854775807', '-9223372036854775808');
const operation = (d) =>
  d.pick(
    ['GET', field(d)],
    ['SET', field(d), operand(d)],
    ['INCRBY', field(d), operand(d)],
    ['OVERFLOW', d.pick('WRAP', 'SAT', 'sat', 'FAIL')],
  );
const unit = (d) => d.maybe(d.pick('BIT', 'BYTE'));
const OPERATORS = ['AND', 'OR', 'XOR', 'NOT', 'DIFF', 'DIFF1', 'ANDOR', 'ONE'];

export const family = {
  commands: [
    (d) => ['SET', d.key(), d.pick(bytes(d, d.int(0, 40)), d.pick('\0', '\xff').repeat(d.int(0, 20)), d.int(0, 999))],
    (d) => ['SETBIT', d.key(), d.chance(0.03) ? d.int(65_000, 140_000) : d.int(0, 200), d.int(0, 1)],
    (d) => ['GETBIT', d.key(), d.int(0, 200)],
    (d) => ['BITCOUNT', d.key(), d.chance(0.8) ? [index(d), index(d), unit(d)] : []],
    (d) => ['BITPOS', d.key(), d.int(0, 1), d.pick([], index(d), [index(d), index(d), unit(d)])],
    (d) => ['BITOP', d.pick(...OPERATORS), d.key(), d.times(1, 4, () => d.key())],
    (d) => ['BITFIELD', d.key(), d.times(0, 5, () => operation(d))],
    (d) => ['BITFIELD_RO', d.key(), d.times(0, 2, () => operation(d))],
    (d) => (d.chance(0.2) ? ['RPUSH', d.key(), 'a'] : [d.pick('GET', 'GET', 'DEL'), d.key()]),
  ],
  // An operand that slips into an offset's place could ask for hundreds of megabytes.
  isSafe: (command) => !command.some((word) => word > 1e6 && word < 2 ** 32),
};
