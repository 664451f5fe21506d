/** Reads a collection of any type and age into a new record. */
import { Slice } from '../../bytes/slice.ts';
import { ValueType } from '../../core/keyspace/encoding.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Value, ValueKind } from '../../core/keyspace/value.ts';
import { NodeKind, RdbType } from '../../core/rdb/format.ts';
import { checkListpack } from '../../core/rdb/listpack-check.ts';
import { ziplistToListpack, zipmapToListpack } from '../../core/rdb/old-encodings.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import {
  COUNT_OFFSET,
  END_MARK,
  elementBytesAt,
  HEADER_BYTES,
  readElement,
  UNKNOWN_COUNT,
} from '../../core/structures/listpack-format.ts';
import { parseLenientDouble } from '../../numbers/double.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { ListValue } from '../../types/list/list-value.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { Change, SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';
import { StreamReader } from '../../types/stream/stream-reader.ts';
import { StreamValue } from '../../types/stream/stream-value.ts';
import {
  checkFieldExpiry,
  checkScore,
  refuseRepeat,
  takeIntset,
  takePackedHash,
  takePackedSet,
  takePackedSortedSet,
  takeZipmap,
} from '../../core/rdb/rows.ts';

/** The rest of a value. Each step reads one element or node. */
export type Steps = Iterator<void>;

/** In place of the length of a score's text. */
const SPECIAL_SCORES = new Map([
  [253, Number.NaN],
  [254, Number.POSITIVE_INFINITY],
  [255, Number.NEGATIVE_INFINITY],
]);
const VALKEY_NEVER = -1;

const MODULE_NAME_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const MODULE_NAME_LENGTH = 9;

/** A module's type is known by 64 bits: nine characters of 6 bits, and a version. */
export function readModuleName(reader: RdbReader): string {
  const id = BigInt(reader.integer());
  const characterAt = (index: number) => MODULE_NAME_ALPHABET[Number((id >> BigInt(58 - 6 * index)) & 63n)];
  return Array.from({ length: MODULE_NAME_LENGTH }, (_, index) => characterAt(index)).join('');
}

function begin<V extends Value>(record: KeyRecord, kind: ValueKind<V>): V {
  kind.initialize(record);
  return new kind(record);
}

/** Valid until the next one is read. */
function readListpack(reader: RdbReader): Slice {
  return checkListpack(reader.string(new Slice(), true)) ?? reader.fail('damaged listpack');
}

function readZiplist(reader: RdbReader): Slice {
  return ziplistToListpack(reader.string()) ?? reader.fail('damaged ziplist');
}

function* appendElements(list: ListValue, { region, start }: Slice): Generator<void> {
  const element = new Slice();
  for (let at = start + HEADER_BYTES; region.bytes[at] !== END_MARK; at += elementBytesAt(region, at)) {
    yield list.append(readElement(region, at, element));
  }
}

/** Undefined for an element that stands alone, which comes next. */
function readNode(reader: RdbReader, type: RdbType): Slice | undefined {
  if (type === RdbType.ListOfZiplists) return readZiplist(reader);
  const kind = type === RdbType.List ? NodeKind.Element : reader.length();
  if (kind !== NodeKind.Element && kind !== NodeKind.Listpack) reader.fail(`unknown kind of list node ${kind}`);
  return kind === NodeKind.Listpack ? readListpack(reader) : undefined;
}

function* readList(reader: RdbReader, type: RdbType, list: ListValue): Generator<void> {
  for (let left = reader.count(); left > 0; left--) {
    const node = readNode(reader, type);
    if (node === undefined) list.append(reader.string());
    // A node that cannot state its count would have to be walked at each use.
    else if (node.region.view.getUint16(node.start + COUNT_OFFSET, true) === UNKNOWN_COUNT)
      yield* appendElements(list, node.copy());
    else list.appendListpack(node);
    yield;
  }
}

function* readSet(reader: RdbReader, set: SetValue): Generator<void> {
  const member = new Slice();
  const count = reader.count();
  for (let index = 0; index < count; index++) {
    reader.string(member);
    if (index === 0) set.expect(count, member);
    if (!set.add(member)) refuseRepeat(reader);
    yield;
  }
}

function readTextScore(reader: RdbReader): number | undefined {
  const length = reader.byte();
  return SPECIAL_SCORES.get(length) ?? parseLenientDouble(reader.raw(length));
}

function* readSortedSet(reader: RdbReader, type: RdbType, set: SortedSetValue): Generator<void> {
  const member = new Slice();
  const count = reader.count();
  set.expect(count);
  for (let left = count; left > 0; left--) {
    reader.string(member);
    const score = checkScore(reader, type === RdbType.SortedSet ? reader.double() : readTextScore(reader));
    if (set.set(member, score) !== Change.Added) refuseRepeat(reader);
    yield;
  }
}

/** Redis puts an expiry before its field, as 0 or a time counted from `originMs`; Valkey puts it after the value. */
function* readHash(reader: RdbReader, type: RdbType, hash: HashValue): Generator<void> {
  const field = new Slice();
  const value = new Slice();
  const hasExpiries = type !== RdbType.Hash;
  const { isFromValkey } = reader;
  const originMs = type === RdbType.HashWithExpiry ? Number(reader.time()) - 1 : 0;
  const count = reader.count();
  hash.expect(count);
  for (let left = count; left > 0; left--) {
    const sinceOriginMs = hasExpiries && !isFromValkey ? reader.length() : 0;
    reader.string(field);
    reader.string(value);
    let expiryMs = sinceOriginMs === 0 ? NEVER : checkFieldExpiry(reader, originMs + sinceOriginMs);
    if (hasExpiries && isFromValkey) {
      const stored = reader.time();
      if (stored !== VALKEY_NEVER) expiryMs = checkFieldExpiry(reader, stored);
    }
    if (!hash.set(field, value, expiryMs)) refuseRepeat(reader);
    yield;
  }
}

function refuseType(reader: RdbReader, type: number): never {
  if (type === RdbType.Module || type === RdbType.PrereleaseModule) {
    const name = readModuleName(reader);
    const what = name === 'vectorset' ? 'a vector set (vectorset)' : `a value of the module type '${name}'`;
    reader.lack(`it is ${what}, which this server lacks`);
  }
  if (type === RdbType.Array && !reader.isFromValkey) reader.lack('it is an array, a type which this server lacks');
  return reader.fail(`unknown type ${type}`);
}

/**
 * Gives a value to a record that has just been created. A small value is read at once; for any other, the steps are
 * returned. After an error the record can still be destroyed. `warn` is told of whatever could not be kept as it was.
 */
export function readCollection(
  reader: RdbReader,
  type: RdbType,
  record: KeyRecord,
  warn: (loss: string) => void,
): Steps | undefined {
  if (reader.isFromValkey && type > RdbType.PrereleaseHashWithExpiry) refuseType(reader, type);
  switch (type) {
    case RdbType.ListZiplist:
      return appendElements(begin(record, ListValue), readZiplist(reader));
    case RdbType.List:
    case RdbType.ListOfZiplists:
    case RdbType.ListOfNodes:
      return readList(reader, type, begin(record, ListValue));
    case RdbType.Set:
      return readSet(reader, begin(record, SetValue));
    case RdbType.SortedSetWithTextScores:
    case RdbType.SortedSet:
      return readSortedSet(reader, type, begin(record, SortedSetValue));
    case RdbType.Hash:
    case RdbType.PrereleaseHashWithExpiry:
    case RdbType.HashWithExpiry:
      return readHash(reader, type, begin(record, HashValue));
    case RdbType.Stream:
    case RdbType.StreamWithCounters:
    case RdbType.StreamWithActiveTimes:
    case RdbType.StreamWithProducers:
    case RdbType.StreamWithReleasedEntries:
      return new StreamReader(reader, type, begin(record, StreamValue).stream, warn).read();
    default:
      readPacked(reader, type, record);
      return undefined;
  }
}

function readPacked(reader: RdbReader, type: RdbType, record: KeyRecord): void {
  // The earliest expiry, which the rows tell.
  if (type === RdbType.HashListpackWithExpiry) reader.time();
  if (type === RdbType.HashListpack) takePackedHash(reader, record, readListpack(reader));
  else if (type === RdbType.SetIntset) takeIntset(reader, record, reader.string(new Slice(), true));
  else if (type === RdbType.SetListpack) takePackedSet(reader, record, readListpack(reader));
  else if (type === RdbType.SortedSetListpack) takePackedSortedSet(reader, record, readListpack(reader));
  else if (type === RdbType.SortedSetZiplist) takePackedSortedSet(reader, record, readZiplist(reader));
  else if (type === RdbType.HashZiplist) takePackedHash(reader, record, readZiplist(reader));
  else if (type === RdbType.HashZipmap) {
    takeZipmap(reader, record, zipmapToListpack(reader.string()) ?? reader.fail('damaged zipmap'));
  } else if (type === RdbType.HashListpackWithExpiry || type === RdbType.PrereleaseHashListpackWithExpiry) {
    takePackedHash(reader, record, readListpack(reader), true);
  } else refuseType(reader, type);
}

/** Whether a collection came out with no elements, as old versions of Redis could save one. */
export function isVacant(record: KeyRecord): boolean {
  const { type } = record;
  if (type === ValueType.Hash) return new HashValue(record).isVacant;
  if (type === ValueType.List) return new ListValue(record).isVacant;
  if (type === ValueType.Set) return new SetValue(record).isVacant;
  return type === ValueType.SortedSet && new SortedSetValue(record).isVacant;
}
