// Values in forms that only other servers write, laid out by hand.
import { Slice } from '../../../src/bytes/slice.ts';
import { RdbType } from '../../../src/core/rdb/format.ts';
import { ListpackBuilder } from '../../../src/core/rdb/listpack-builder.ts';
import { DISPUTED_TEXT } from './samples.ts';

const FAR_MS = 4_102_444_800_000;

function littleEndian(value, sizeBytes) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64LE(BigInt(value));
  return bytes.toString('latin1', 0, sizeBytes);
}

const sized = (text) => String.fromCharCode(text.length) + text;
const size = (length) => (length < 254 ? littleEndian(length, 1) : `\xfe${littleEndian(length, 4)}`);

/** Each entry is its encoding and its data. */
function ziplist(...entries) {
  let body = '';
  let lastBytes = 0;
  for (const entry of entries) {
    const whole = size(lastBytes) + entry;
    body += whole;
    lastBytes = whole.length;
  }
  const header = [littleEndian(body.length + 11, 4), littleEndian(body.length + 10 - lastBytes, 4)];
  return `${header.join('')}${littleEndian(entries.length, 2)}${body}\xff`;
}

export function listpack(...elements) {
  const builder = new ListpackBuilder();
  for (const element of elements) builder.append(Slice.of(String(element)));
  return String(builder.finish());
}

/** Each element is given whole, with its trailing length. */
function rawListpack(...elements) {
  const body = elements.join('');
  return `${littleEndian(body.length + 7, 4)}${littleEndian(elements.length, 2)}${body}\xff`;
}

/** A number is a length, a bigint a time, a string a string, and a Slice raw bytes. */
export function writeParts(writer, parts) {
  for (const part of parts) {
    if (typeof part === 'number') writer.length(part);
    else if (typeof part === 'bigint') writer.time(part);
    else if (typeof part === 'string') writer.text(part);
    else writer.raw(part);
  }
}

const LONG = 'y'.repeat(300);
const ZIPLIST_INTEGERS = ['\xf1', '\xfd', '\xfe\x80', '\xc0\x00\x80', '\xf0\x00\x00\x80', '\xd0\x00\x00\x00\x80'];
const RAW_ID = Slice.of(`${'\0'.repeat(7)}\x01${'\0'.repeat(8)}`);
/** One node with the entry 1-0, and then the length and the last id. */
const STREAM_HEAD = [1, String(RAW_ID), listpack(1, 0, 1, 'f', 0, 2, 0, 0, 'v', 4), 1, 1, 0];
const STREAM_COUNTERS = [1, 0, 0, 0, 1];
const PENDING = [1, RAW_ID, 1000n, 1];
const PRODUCERS = [100, 100, 1, 'producer', 1, 'id', 1, 0, 1, 0];
const readBy = (consumer) => [
  ['XADD', 'k', '1-0', 'f', 'v'],
  ['XGROUP', 'CREATE', 'k', 'g', '0'],
  ['XREADGROUP', 'GROUP', 'g', consumer, 'STREAMS', 'k', '>'],
];
const WITH_EXPIRY = [
  ['HSET', 'k', 'a', 1, 'b', 2],
  ['HPEXPIREAT', 'k', FAR_MS, 'FIELDS', 1, 'a'],
];

/** A title, a type, the parts of a value, the commands that make the same value in key k, and the file's signature. */
export const OLD_FORMS = [
  ['a linked list', RdbType.List, [2, 'a', '12'], [['RPUSH', 'k', 'a', 12]]],
  [
    'a ziplist with every kind of entry',
    RdbType.ListZiplist,
    [ziplist(`\x41\x2c${LONG}`, '\x80\0\0\0\x01z', ...ZIPLIST_INTEGERS, `\xe0${littleEndian(-(2n ** 63n), 8)}`)],
    [['RPUSH', 'k', LONG, 'z', 0, 12, -128, -32768, -8388608, -(2 ** 31), '-9223372036854775808']],
  ],
  ['a list of ziplists', RdbType.ListOfZiplists, [2, ziplist(), ziplist(sized('a'))], [['RPUSH', 'k', 'a']]],
  ['a list with a plain node', RdbType.ListOfNodes, [2, 2, listpack('a'), 1, 'b'], [['RPUSH', 'k', 'a', 'b']]],
  [
    'a listpack with a padded trailing length',
    RdbType.ListOfNodes,
    [1, 2, rawListpack(`\xf0${littleEndian(DISPUTED_TEXT.length, 4)}${DISPUTED_TEXT}\x00\xff\xff`)],
    [['RPUSH', 'k', DISPUTED_TEXT]],
  ],
  [
    'a listpack with integers in irregular forms',
    RdbType.SetListpack,
    [rawListpack('\x81a\x02', '\x8212\x03', '\xf1\x05\x00\x03')],
    [['SADD', 'k', 'a', 12, 5]],
  ],
  [
    'a sorted set with scores as text',
    RdbType.SortedSetWithTextScores,
    [3, 'a', Slice.of(sized('1.5')), 'b', Slice.of('\xfe'), 'c', Slice.of('\xff')],
    [['ZADD', 'k', 1.5, 'a', 'inf', 'b', '-inf', 'c']],
  ],
  [
    'a sorted set as a ziplist, out of order',
    RdbType.SortedSetZiplist,
    [ziplist(...['a', '3.1400000000000001', 'b', '1'].map(sized))],
    [['ZADD', 'k', 3.14, 'a', 1, 'b']],
  ],
  ['a hash as a ziplist', RdbType.HashZiplist, [ziplist(sized('f'), '\xf2')], [['HSET', 'k', 'f', 1]]],
  ['a zipmap', RdbType.HashZipmap, ['\x02\x01a\x01\x02b??\x01c\x00\x00\xff'], [['HSET', 'k', 'a', 'b', 'c', '']]],
  ['a prerelease hash', RdbType.PrereleaseHashWithExpiry, [2, FAR_MS, 'a', '1', 0, 'b', '2'], WITH_EXPIRY],
  [
    'a prerelease listpack with expiries',
    RdbType.PrereleaseHashListpackWithExpiry,
    [listpack('b', 2, 0, 'a', 1, FAR_MS)],
    WITH_EXPIRY,
  ],
  [
    "Valkey's hash with expiries",
    RdbType.PrereleaseHashWithExpiry,
    [2, 'a', '1', BigInt(FAR_MS), 'b', '2', -1n],
    WITH_EXPIRY,
    'VALKEY080',
  ],
  [
    'a stream of Redis 5',
    RdbType.Stream,
    [...STREAM_HEAD, 1, 'g', 1, 0, ...PENDING, 1, 'c', 1000n, 1, RAW_ID],
    readBy('c'),
  ],
  [
    'a stream of Redis 7.0',
    RdbType.StreamWithCounters,
    [...STREAM_HEAD, ...STREAM_COUNTERS, 1, 'g', 1, 0, 1, ...PENDING, 1, 'c', 1000n, 1, RAW_ID],
    readBy('c'),
  ],
  [
    'a stream of Redis 8.6',
    RdbType.StreamWithProducers,
    [...STREAM_HEAD, ...STREAM_COUNTERS, 0, ...PRODUCERS],
    [
      ['XADD', 'k', '1-0', 'f', 'v'],
      ['XIDMPRECORD', 'k', 'producer', 'id', '1-0'],
    ],
  ],
];

/** The parts of a stream of Redis 8.8 whose one entry is pending for no consumer. */
export const RELEASED_STREAM = [
  ...STREAM_HEAD,
  ...STREAM_COUNTERS,
  1,
  'g',
  1,
  0,
  1,
  ...PENDING,
  0,
  1,
  RAW_ID,
  ...PRODUCERS,
];
