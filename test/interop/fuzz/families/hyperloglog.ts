const elements = (d, most) => d.times(0, most, () => (d.chance(0.1) ? d.word() : d.int(0, 2 ** 40)));
/** Ranks in every register, so that changes must split and join runs. */
const crowded = (d) =>
  `HYLL\x01${'\0'.repeat(10)}\x80${d.times(4096, 4096, () => d.pick('\x83', '\x83', '\x03', '\x80\x01\x84', '\x81\x85')).join('')}`;

export const family = {
  setUp: (d) => [['CONFIG', 'SET', 'hll-sparse-max-bytes', d.pick(30, 300, 3000, 15_000)]],
  commands: [
    (d) => ['PFADD', d.key(), elements(d, 3)],
    (d) => ['PFADD', d.key(), elements(d, 150)],
    (d) => ['PFCOUNT', d.times(1, 2, () => d.key())],
    (d) => ['PFMERGE', d.times(1, 3, () => d.key())],
    (d) => ['PFDEBUG', d.chance(0.05) ? d.pick('TODENSE', 'GETREG') : d.pick('ENCODING', 'DECODE'), d.key()],
    (d) => [d.pick('GET', 'GET', 'DEL'), d.key()],
    (d) => {
      if (d.chance(0.1)) return ['SET', d.key(), crowded(d)];
      return d.pick(['DEL', d.key()], ['APPEND', d.key(), '\x80'], ['SETRANGE', d.key(), d.int(0, 15), '\x01']);
    },
  ],
};
