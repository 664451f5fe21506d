import { beforeEach, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const server = useServer();
const text = async (line) => [await server.call(...line.split(' '))].flat(3).join(' ');

beforeEach(async () => {
  await text('GEOADD g -9.14 38.72 Lisbon -8.61 41.15 Porto -3.7 40.42 Madrid 10.75 59.91 Oslo');
  await text('GEOADD g 178.44 -18.14 Suva -171.76 -13.83 Apia');
});

// The expected replies are those of Redis 8.8.
test.each([
  ['GEOPOS g Lisbon Oslo', '-9.14000004529953 38.72000121147922 10.75000137090683 59.9099988883888'],
  ['GEOHASH g Lisbon Suva', 'eycs20b2qe0 ruybu98nc70'],
  ['GEODIST g Lisbon Porto km', '274.0317'],
  ['GEODIST g Suva Apia', '1151952.7431'],
  ['ZSCORE g Lisbon', '1966377780197924'],
  ['GEORADIUS g -9 40 3000 km', 'Lisbon Porto Madrid Oslo'],
  ['GEORADIUSBYMEMBER g Lisbon 3000 km DESC COUNT 2 WITHDIST', 'Oslo 2738.9713 Madrid 503.1731'],
  [
    'GEOSEARCH g FROMLONLAT 180 -16 BYBOX 2000 600 km ASC WITHHASH WITHCOORD',
    'Suva 3355223390175372 178.4399977326393 -18.139999389891514',
  ],
  ['GEOSEARCH g FROMMEMBER Madrid BYRADIUS 280 mi ASC', 'Madrid Porto'],
])('%s is exact to the digit', async (line, expected) => {
  expect(await text(line)).toBe(expected);
});

test('stored distances have all their digits', async () => {
  expect(await text('GEOSEARCHSTORE d g FROMMEMBER Madrid BYRADIUS 3000 km STOREDIST')).toBe('4');
  expect(await text('ZRANGE d 0 -1 WITHSCORES')).toBe(
    'Madrid 0 Porto 421.3391158596408 Lisbon 503.173101623584 Oslo 2387.751770064723',
  );
});

test('a search that finds nothing deletes its destination', async () => {
  expect(await text('GEORADIUS g 0 0 1 m STORE g')).toBe('0');
  expect(await text('EXISTS g')).toBe('0');
});

test('missing members are null', async () => {
  expect(await server.raw('GEOPOS', 'g', 'Rome')).toBe('*1\r\n*-1\r\n');
  expect(await server.raw('GEODIST', 'g', 'Rome', 'Oslo')).toBe('$-1\r\n');
});

test.each([
  ['GEOADD g 0 0 Null 0 86 Pole', 'invalid longitude,latitude pair 0.000000,86.000000'],
  ['GEOSEARCH g FROMMEMBER Rome BYRADIUS 1 yd', 'could not decode requested zset member'],
  ['GEOSEARCH g FROMMEMBER Oslo BYRADIUS 1 m ANY', 'requires COUNT'],
  ['GEORADIUS_RO g 0 0 1 m STORE g', 'syntax error'],
])('%s is refused and changes nothing', async (line, message) => {
  await expect(text(line)).rejects.toThrow(message);
  expect(await text('ZCARD g')).toBe('6');
});
