// STOREDIST is compared in stored-distances.test.ts, since its last digit depends on the C library.
const CENTERS = [
  [13.4, 38.1],
  [0, 0],
  [179.5, -70],
  [-179.5, 84],
];

function place(d) {
  if (d.chance(0.01)) return [d.pick(180, -180, 180.1, 1e22, '-0'), d.pick(85.05112878, -85.05112878, 86.0078125)];
  const spread = d.pick(0.001, 1, 1, 30);
  return d.pick(...CENTERS).map((degrees, axis) => {
    const limit = axis === 0 ? 180 : 85;
    const moved = degrees + (d.random.fraction() - 0.5) * spread;
    return Math.abs(moved) > limit ? 2 * degrees - moved : moved;
  });
}

const member = (d) => `m${d.int(0, 40)}`;
const length = (d) => d.random.fraction() * d.pick(0, 1, 100, 100, 5000, 50000);
const unit = (d) => d.pick('m', 'km', 'km', 'KM', 'ft', 'mi');
const order = (d) => [d.maybe(d.pick('ASC', 'DESC')), d.maybe('COUNT', d.int(0, 6), d.maybe('ANY'))];
const details = (d) => [d.maybe('WITHDIST'), d.maybe('WITHCOORD'), d.maybe('WITHHASH')];
const outcome = (d) => d.pick(details(d), details(d), ['STORE', 'result']);
const area = (d) => [
  d.pick(['FROMMEMBER', member(d)], ['FROMLONLAT', place(d)]),
  d.pick(['BYRADIUS', length(d)], ['BYBOX', length(d), length(d)]),
  unit(d),
];

export const family = {
  setUp: (d) => [['CONFIG', 'SET', 'zset-max-listpack-entries', d.pick(4, 128)]],
  commands: [
    (d) => ['GEOADD', d.key(), d.times(1, 20, () => [place(d), member(d)])],
    (d) => ['GEOADD', d.key(), d.times(0, 2, () => d.pick('NX', 'XX', 'CH')), place(d), member(d)],
    (d) => ['ZADD', 'odd', d.pick(-1, -2.5, 0.5, 1e17, -1e17, 1e19, 1e30, 'inf', '-inf'), 'm'],
    (d) => [d.pick('GEOPOS', 'GEOHASH'), d.pick(['odd', 'm'], [d.key(), d.times(0, 3, () => member(d))])],
    (d) => ['GEODIST', d.key(), member(d), member(d), d.maybe(unit(d))],
    (d) => [d.pick('GEORADIUS', 'GEORADIUS_RO'), d.key(), place(d), length(d), unit(d), order(d), outcome(d)],
    (d) => [`GEORADIUSBYMEMBER${d.pick('', '_RO')}`, d.key(), member(d), length(d), unit(d), order(d), outcome(d)],
    (d) => ['GEOSEARCH', d.key(), area(d), order(d), details(d)],
    (d) => ['GEOSEARCHSTORE', 'result', d.key(), area(d), order(d)],
    (d) => d.pick(['ZRANGE', 'result', 0, -1, 'WITHSCORES'], ['OBJECT', 'ENCODING', 'result']),
  ],
};
