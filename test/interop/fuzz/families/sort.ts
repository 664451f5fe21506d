const element = (d) => (d.chance(0.95) ? d.int(-3, 9) : d.pick('1.5', '+2', 'inf', '-inf', '', 'a', 'B', '0x10'));
const pattern = (d) => d.pick('w_*', 'w_*', 'h_*->f', 'h_*->g', 'h_*->', 'h_*', '#', 'k*', 'none');
const get = (d) => ['GET', pattern(d)];
const order = (d) => [d.maybe(d.pick('ASC', 'DESC')), d.maybe('LIMIT', d.int(-1, 5), d.int(-2, 5))];
const sort = (d) => (d.chance(0.7) ? ['SORT', d.key(), d.maybe('STORE', d.key())] : ['SORT_RO', d.key()]);

export const family = {
  setUp: (d) => [['CONFIG', 'SET', 'list-max-listpack-size', d.pick(-2, 3)]],
  // Redis leaves open the order of equal weights under ALPHA, and that of a set or sorted set that is not sorted.
  // Its SORT also turns a sorted set into a skip list, which alone keeps the sign of a score of -0.
  isSafe: (command) => !command.includes('BY') && !command.includes('-0'),
  commands: [
    (d) => ['RPUSH', d.pick(d.key(), 'list'), d.times(1, 4, () => element(d))],
    (d) => ['SADD', d.key(), d.times(1, 4, () => element(d))],
    (d) => ['ZADD', d.pick(d.key(), 'ranked'), d.times(1, 4, () => [d.int(0, 3), element(d)])],
    (d) => ['SET', `w_${d.int(-3, 9)}`, element(d)],
    (d) => ['HSET', `h_${d.int(-3, 9)}`, d.pick('f', 'g'), element(d)],
    (d) => ['DEL', d.key()],
    (d) => [sort(d), order(d), d.maybe('ALPHA'), d.times(0, 2, () => get(d))],
    (d) => [sort(d), 'BY', d.pick('w_*', 'h_*->f', 'k*'), order(d), d.times(0, 2, () => get(d))],
    (d) => ['SORT', d.pick('list', 'ranked'), 'BY', 'nosort', order(d), d.maybe(get(d)), d.maybe('STORE', d.key())],
    (d) => ['SORT', d.key(), 'BY', 'nosort', order(d), 'STORE', 'stored'],
    (d) => ['SORT', 'list', 'BY', d.pick('w_*', 'h_*->f'), 'ALPHA', d.maybe('DESC')],
    () => ['OBJECT', 'ENCODING', 'stored'],
  ],
};
