/** Encodes a live value whole. */

import { Slice } from '../../bytes/slice.ts';
import { Encoding } from '../../core/keyspace/encoding.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { packedBytesOf } from '../../core/keyspace/packed-values.ts';
import { FIELD_EXPIRY_VERSION, PORTABLE_VERSION, RdbType } from '../../core/rdb/format.ts';
import { findDisputedElement } from '../../core/rdb/listpack-check.ts';
import type { RdbWriter } from '../../core/rdb/writer.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { ListValue } from '../../types/list/list-value.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';
import { StreamValue } from '../../types/stream/stream-value.ts';
import { StreamWriter } from '../../types/stream/stream-writer.ts';
import { readString } from '../../types/string/string-value.ts';

const text = new Slice();

/** Whether every Redis reads the record's listpack alike. If not, the value is written element by element. */
function isPortable(record: KeyRecord): boolean {
  return findDisputedElement(packedBytesOf(record)) === undefined;
}

/** The type that `writeValue` encodes a value as. A hash has a type of version 12 only while a field of it expires. */
export function rdbTypeOf(record: KeyRecord): RdbType {
  switch (record.encoding) {
    case Encoding.InlineString:
    case Encoding.BlockString:
      return RdbType.String;
    case Encoding.ListListpack:
    case Encoding.ListDeque:
      return RdbType.ListOfNodes;
    case Encoding.SetIntset:
      return RdbType.SetIntset;
    case Encoding.SetListpack:
      return isPortable(record) ? RdbType.SetListpack : RdbType.Set;
    case Encoding.SetTable:
      return RdbType.Set;
    case Encoding.SortedSetListpack:
      return isPortable(record) ? RdbType.SortedSetListpack : RdbType.SortedSet;
    case Encoding.SortedSetTree:
      return RdbType.SortedSet;
    case Encoding.HashListpack:
      return isPortable(record) ? RdbType.HashListpack : RdbType.Hash;
    case Encoding.HashListpackWithExpiry:
    case Encoding.HashTable:
      if (new HashValue(record).nextExpiryMs === NEVER) return RdbType.Hash;
      return record.encoding !== Encoding.HashTable && isPortable(record)
        ? RdbType.HashListpackWithExpiry
        : RdbType.HashWithExpiry;
    case Encoding.Stream:
      return RdbType.StreamWithActiveTimes;
  }
}

/** The version that a file or a payload needs in order to hold a type that we write. */
export function versionFor(type: RdbType): number {
  return type > RdbType.StreamWithActiveTimes ? FIELD_EXPIRY_VERSION : PORTABLE_VERSION;
}

function writeList(writer: RdbWriter, list: ListValue): void {
  const nodes = list.listpacks();
  writer.length(nodes.length);
  for (const node of nodes) writer.listNode(node);
}

function writeSet(writer: RdbWriter, set: SetValue): void {
  writer.length(set.size);
  set.forEach((member) => {
    writer.string(member);
  });
}

/** From the highest score down, which Redis inserts fastest. */
function writeSortedSet(writer: RdbWriter, set: SortedSetValue): void {
  writer.length(set.size);
  set.forEach(writer.scoredMember.bind(writer), set.whole, true);
}

function writeHash(writer: RdbWriter, hash: HashValue): void {
  const earliestMs = hash.nextExpiryMs;
  if (earliestMs !== NEVER) writer.time(earliestMs);
  writer.length(hash.size);
  hash.forEach((field, value, expiryMs) => {
    if (earliestMs === NEVER) writer.field(field, value);
    else writer.expiringField(field, value, expiryMs, earliestMs);
  });
}

function writeStream(writer: RdbWriter, { stream }: StreamValue): void {
  const streamWriter = new StreamWriter(writer);
  stream.show(streamWriter);
  streamWriter.finish();
}

/** Writes what follows the type and the key. `type` is the record's `rdbTypeOf`. A capture is left undisturbed. */
export function writeValue(writer: RdbWriter, record: KeyRecord, type: RdbType): void {
  if (type === RdbType.String) writer.string(readString(record, text));
  else if (type === RdbType.ListOfNodes) writeList(writer, new ListValue(record));
  else if (type === RdbType.Set) writeSet(writer, new SetValue(record));
  else if (type === RdbType.SortedSet) writeSortedSet(writer, new SortedSetValue(record));
  else if (type === RdbType.Hash || type === RdbType.HashWithExpiry) writeHash(writer, new HashValue(record));
  else if (type === RdbType.StreamWithActiveTimes) writeStream(writer, new StreamValue(record));
  else if (type === RdbType.SetIntset) writer.string(packedBytesOf(record));
  else {
    if (type === RdbType.HashListpackWithExpiry) writer.time(new HashValue(record).nextExpiryMs);
    writer.string(packedBytesOf(record));
  }
}
