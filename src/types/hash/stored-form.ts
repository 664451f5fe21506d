/**
 * A hash is stored in one of four forms. It has one of version 12 only while a field of it expires.
 *
 *     HashListpack              listpack
 *     HashListpackWithExpiry    earliest expiry │ listpack
 *     Hash                      field count │ (field │ value) …
 *     HashWithExpiry            earliest expiry │ field count │ (0, or 1 + time after the earliest │ field │ value) …
 *
 * A listpack that is sound and within today's threshold on the count is loaded by a copy; any other is added row by row.
 */

import { Slice } from '../../bytes/slice.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import type { StoredForm, ValueSteps } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { FIELD_EXPIRY_VERSION, PORTABLE_VERSION, RdbType, TIME_BYTES } from '../../core/rdb/format.ts';
import { BRIEF_STRING, each, lengths, listpack, raw, STRING } from '../../core/rdb/layout.ts';
import { ANY_ELEMENTS } from '../../core/rdb/listpack-check.ts';
import { zipmapToListpack } from '../../core/rdb/old-encodings.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { isPortable, Rows, readListpack, readZiplist, refuseRepeat } from '../../core/rdb/rows.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { FieldExpiryIndex } from './field-expiry-index.ts';
import { FieldPacker, hasDistinctFields, PAIRS } from './field-packer.ts';
import { MAX_FIELD_EXPIRY_MS, NEVER } from './hash-fields.ts';
import { HashValue } from './hash-value.ts';
import { HashEncoding } from './packed-hash.ts';

const VALKEY_NEVER = -1;

function checkFieldExpiry(reader: RdbReader, expiryMs: Int64 | undefined): number {
  if (typeof expiryMs === 'number' && expiryMs >= 0 && expiryMs <= MAX_FIELD_EXPIRY_MS) return expiryMs;
  return reader.fail('a hash field has an invalid expiry');
}

/** Redis puts an expiry before its field, as 0 or a time counted from `originMs`; Valkey puts it after the value. */
function* readFields({ reader, type }: ValueLoad, hash: HashValue, count: number, originMs = 0): Generator<void> {
  const field = new Slice();
  const value = new Slice();
  const hasExpiries = type !== RdbType.Hash;
  const { isFromValkey } = reader;
  hash.expect(hash.size + count);
  for (let left = count; left > 0; left--) {
    const sinceOriginMs = hasExpiries && !isFromValkey ? reader.length() : 0;
    reader.string(field);
    reader.briefString(value);
    let expiryMs = sinceOriginMs === 0 ? NEVER : checkFieldExpiry(reader, originMs + sinceOriginMs);
    if (hasExpiries && isFromValkey) {
      const stored = reader.time();
      if (stored !== VALKEY_NEVER) expiryMs = checkFieldExpiry(reader, Math.min(Number(stored), MAX_FIELD_EXPIRY_MS));
    }
    if (!hash.set(field, value, expiryMs)) refuseRepeat(reader);
    if (reader.endsStep()) yield;
  }
}

const packer = new FieldPacker();
const [pairField, pairValue] = [new Slice(), new Slice()];

/** For a hash of which the packer has refused the latest pair. */
function unpack(load: ValueLoad, count: number): ValueSteps {
  const { reader } = load;
  const rows = new Rows(reader, packer.finish(), PAIRS.width);
  const hash = load.begin(HashValue);
  hash.expect(count);
  if (packer.encoding === HashEncoding.WithLongElement) hash.becomeTable();
  for (let row = 0; row < rows.count; row++) if (!hash.set(rows.text(row), rows.text(row, 1))) refuseRepeat(reader);
  if (!hash.set(pairField, pairValue)) refuseRepeat(reader);
  return readFields(load, hash, count - hash.size);
}

/** A hash that Redis kept in a table only for a long value, as a session's, mostly stays packed here. */
function loadFewFields(load: ValueLoad, count: number): ValueSteps | undefined {
  const { reader, store } = load;
  for (let left = count; left > 0; left--) {
    if (!packer.add(reader.string(pairField), reader.briefString(pairValue))) return unpack(load, count);
  }
  const packed = packer.finish();
  if (!hasDistinctFields(packed)) new Rows(reader, packed, PAIRS.width).distinct(store.hasher);
  load.copyPacked(HashValue, packer.encoding, packed, count);
  return undefined;
}

function loadByField(load: ValueLoad): ValueSteps | undefined {
  const { reader, type, store } = load;
  const originMs = type === RdbType.HashWithExpiry ? Number(reader.time()) - 1 : 0;
  const count = reader.count();
  const areFew = type === RdbType.Hash && packer.begin(store, count);
  return areFew ? loadFewFields(load, count) : readFields(load, load.begin(HashValue), count, originMs);
}

function addRows(load: ValueLoad, rows: Rows, expiries: readonly number[]): void {
  const hash = load.begin(HashValue);
  hash.expect(rows.count);
  for (let row = 0; row < rows.count; row++) {
    if (!hash.set(rows.text(row), rows.text(row, 1), expiries[row])) refuseRepeat(load.reader);
  }
}

function loadPacked(load: ValueLoad, packed: Slice, encoding: HashEncoding): void {
  const { reader, store } = load;
  const hasExpiries = encoding === HashEncoding.WithExpiries;
  const rows = new Rows(reader, packed, hasExpiries ? 3 : 2);
  const expiries: number[] = [];
  let isInOrder = true;
  for (let row = 0; hasExpiries && row < rows.count; row++) {
    expiries.push(checkFieldExpiry(reader, rows.integer(row, 2)) || NEVER);
    isInOrder &&= row === 0 || expiries[row - 1] <= expiries[row];
  }
  if (!isInOrder || rows.count > store.limits.hashEntries.value) addRows(load, rows, expiries);
  else load.copyPacked(HashValue, encoding, rows.distinct(store.hasher), rows.count);
}

function loadListpack(load: ValueLoad): void {
  const unusual = load.readRows(HashValue, HashEncoding.Plain, PAIRS, load.store.limits.hashEntries.value);
  if (unusual !== undefined) loadPacked(load, unusual, HashEncoding.Plain);
}

function loadSmall(load: ValueLoad): void {
  const { reader, type } = load;
  // The earliest expiry, which the rows tell.
  if (type === RdbType.HashListpackWithExpiry) reader.time();
  if (type === RdbType.HashListpack) loadListpack(load);
  else if (type === RdbType.HashZiplist) loadPacked(load, readZiplist(reader), HashEncoding.Plain);
  else if (type !== RdbType.HashZipmap) loadPacked(load, readListpack(reader), HashEncoding.WithExpiries);
  // Unlike a listpack, a zipmap is held to `hash-max-listpack-value` too, as in Redis.
  else addRows(load, new Rows(reader, zipmapToListpack(reader.string()) ?? reader.fail('damaged zipmap'), 2), []);
}

const FIELD_BY_FIELD = [RdbType.Hash, RdbType.PrereleaseHashWithExpiry, RdbType.HashWithExpiry];

export const storedHash: StoredForm<HashValue> = {
  reads: [
    ...FIELD_BY_FIELD,
    RdbType.HashZipmap,
    RdbType.HashZiplist,
    RdbType.HashListpack,
    RdbType.PrereleaseHashListpackWithExpiry,
    RdbType.HashListpackWithExpiry,
  ],
  layouts: {
    [RdbType.Hash]: [each(STRING, BRIEF_STRING)],
    [RdbType.HashListpack]: [listpack(PAIRS)],
    [RdbType.HashWithExpiry]: [raw(TIME_BYTES), each(lengths(1), STRING, BRIEF_STRING)],
    [RdbType.HashListpackWithExpiry]: [raw(TIME_BYTES), listpack(ANY_ELEMENTS)],
  },
  leastVersion: (dataset) =>
    dataset.index(FieldExpiryIndex).size > 0 || dataset.hasUnindexedChanges ? FIELD_EXPIRY_VERSION : PORTABLE_VERSION,
  isSavedInPieces: hasLargeHandle,

  typeOf(record) {
    const { encoding } = record;
    const isListpack =
      !record.isLarge && !(encoding & HashEncoding.WithLongElement) && isPortable(listpackBytesOf(record));
    if (isListpack && encoding === HashEncoding.Plain) return RdbType.HashListpack;
    if (new HashValue(record).nextExpiryMs === NEVER) return RdbType.Hash;
    return isListpack ? RdbType.HashListpackWithExpiry : RdbType.HashWithExpiry;
  },

  save(record, type, out, pieces) {
    if (type === RdbType.HashListpack) return void out.string(listpackBytesOf(record));
    const hash = new HashValue(record);
    const earliestMs = hash.nextExpiryMs;
    if (earliestMs !== NEVER) out.time(earliestMs);
    if (type === RdbType.HashListpackWithExpiry) return void out.string(listpackBytesOf(record));
    out.length(hash.size);
    return hash.visitAll((field, value, expiryMs) => {
      if (earliestMs !== NEVER) out.length(expiryMs === NEVER ? 0 : expiryMs - earliestMs + 1);
      out.string(field);
      out.string(value);
    }, pieces !== undefined);
  },

  rewrite(hash, out, pieces) {
    const set = out.batches('HMSET', hash.size);
    const expires = hash.nextExpiryMs !== NEVER;
    return hash.visitAll((field, value, expiryMs) => {
      if (expires) out.command('HMSET', [field, value]);
      else set(field, value);
      if (expiryMs !== NEVER) out.command('HPEXPIREAT', [expiryMs, 'FIELDS', 1, field]);
    }, pieces !== undefined);
  },

  load(load) {
    if (FIELD_BY_FIELD.includes(load.type)) return loadByField(load);
    loadSmall(load);
    return undefined;
  },
};
