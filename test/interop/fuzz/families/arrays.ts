const key = (d) => (d.chance(0.85) ? 'k0' : d.key());
const FAR = [1000, 2 ** 15, 2 ** 30, 2 ** 32, 2n ** 53n, 2n ** 63n, 2n ** 64n - 8n].map(BigInt);
const near = (d) => d.int(0, d.pick(6, 12, 70));
const index = (d) => (d.chance(0.85) ? near(d) : d.pick(...FAR) + BigInt(d.int(-8, 8)));
const decimal = (d) => `${d.pick('', '', '-')}${d.int(0, d.pick(1, 99, 1e6))}.${d.int(0, d.pick(9, 999, 1e9))}`;
const TEXTS = ['ab', 'aab', 'AB', 'a b', 'a\nb', 'b-a', 'a_1', 'a]', '(a)', 'ba{', 1_700_000_000_000, -99_999_999];
const value = (d) => d.pick(d.word(), decimal(d), decimal(d), d.pick(...TEXTS));
const values = (d) => d.times(1, d.pick(1, 4, 40), () => value(d));
const bound = (d) => d.pick('-', '+', index(d));

const REGEX_PARTS = [
  ...'a a b b m 1 . . ^ $ * + ? | ( ) (a|b) (?i) (?:a|1) {2} {1,2} {,1} {'.split(' '),
  ...String.raw`[ab] [^a] [0-9] [[:upper:]] [ ] \d \w \s \W \b \B \< \> \x31 \. \n`.split(' '),
];

/** Redis does not always let an optional anchor be absent, so there are none. */
const regex = (d) =>
  d
    .times(1, 4, () => d.pick(...REGEX_PARTS))
    .join('')
    .replace(/([$^]|\\[bB<>])[*?{|)]/g, '$1');

const predicate = (d) =>
  d.pick(
    ['EXACT', value(d)],
    ['MATCH', d.pick('a', 'B', '1', '.', '', 'm1')],
    ['GLOB', d.pick('*', 'm?', '*[a-b]', 'A*', '-*')],
    ...Array(3).fill(['RE', regex(d)]),
  );

export const family = {
  setUp: () => [['SET', 'k3', 'text']],
  commands: [
    ...Array(3).fill((d) => ['ARSET', key(d), index(d), values(d)]),
    (d) => ['ARMSET', key(d), d.times(1, 5, () => [index(d), value(d)])],
    (d) => ['ARINSERT', key(d), values(d)],
    (d) => ['ARRING', d.pick('k1', 'k1', key(d)), d.pick(1, 5, 5, 8, 40), values(d)],
    (d) => ['ARSEEK', key(d), index(d)],
    (d) => ['ARDEL', d.key(), d.times(1, 4, () => index(d))],
    (d) => ['ARDELRANGE', key(d), d.times(1, 2, () => [index(d), index(d)])],
    (d) => [d.pick('ARLEN', 'ARCOUNT', 'ARNEXT', 'ARINFO', 'TYPE', 'DUMP'), key(d)],
    (d) => ['ARGET', key(d), index(d)],
    (d) => ['ARMGET', key(d), d.times(1, 4, () => index(d))],
    (d) => ['ARGETRANGE', key(d), near(d), near(d)],
    (d) => ['ARSCAN', key(d), index(d), index(d), d.maybe('LIMIT', d.int(0, 5))],
    (d) => ['ARLASTITEMS', d.key(), d.int(-1, 50), d.maybe('REV')],
    ...Array(3).fill((d) => [
      ['AROP', key(d), index(d), index(d)],
      d.pick('SUM', 'SUM', 'SUM', 'MIN', 'MAX', 'AND', 'OR', 'XOR', 'USED', ['MATCH', value(d)]),
    ]),
    ...Array(3).fill((d) => [
      ['ARGREP', key(d), bound(d), bound(d), d.times(1, d.pick(1, 3), () => predicate(d))],
      [d.maybe(d.pick('AND', 'OR')), d.maybe('LIMIT', d.int(1, 9)), d.maybe('WITHVALUES'), d.maybe('NOCASE')],
    ]),
    () => ['COPY', 'k0', 'k2', 'REPLACE'],
  ],
  // The rest of ARINFO describes the layout. A payload's LZF may differ, and so may the version at its end.
  normalize: {
    ARINFO: (reply) => reply.slice(0, 6),
    DUMP: (reply) => (reply?.includes('\xc3') ? 'packed' : reply?.slice(0, -10)),
  },
  isSafe: (command) => command[0] !== 'COPY',
};
