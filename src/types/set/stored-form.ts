/**
 * A set is stored as its intset, its listpack, or:  member count │ member …
 *
 * A small one that is sound and within today's threshold is loaded by a copy; any other is added member by member. As
 * in Redis, the threshold is that on the count alone.
 */

import { Slice } from '../../bytes/slice.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { BRIEF_STRING, each, listpack, STRING } from '../../core/rdb/layout.ts';
import type { RowRules } from '../../core/rdb/listpack-check.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { isPortable, Rows, refuseRepeat } from '../../core/rdb/rows.ts';
import { Intset, isValidIntset } from './intset.ts';
import { packedSetBytes, SetEncoding } from './set-encodings.ts';
import { SetValue } from './set-value.ts';

const MEMBERS: RowRules = { width: 1, hasScores: false };

function* readMembers(reader: RdbReader, set: SetValue): Generator<void> {
  const member = new Slice();
  const count = reader.count();
  for (let index = 0; index < count; index++) {
    reader.string(member);
    if (index === 0) set.expect(count, member);
    if (!set.add(member)) refuseRepeat(reader);
    if (reader.endsStep()) yield;
  }
}

function loadIntset(load: ValueLoad): void {
  const { reader, store } = load;
  const bytes = reader.briefString();
  if (!isValidIntset(bytes)) reader.fail('damaged intset');
  const intset = new Intset(store.arena).openInline(bytes.region, bytes.start, bytes.length);
  if (intset.count <= store.limits.intsetEntries.value) {
    load.copyPacked(SetValue, SetEncoding.Intset, bytes, intset.count);
    return;
  }
  load.begin(SetValue).fillWithIntegers(intset.toArray());
}

function loadListpack(load: ValueLoad): void {
  const { reader, store } = load;
  const unusual = load.readRows(SetValue, SetEncoding.Listpack, MEMBERS, store.limits.setEntries.value);
  if (unusual === undefined) return;
  const rows = new Rows(reader, unusual, MEMBERS.width);
  if (rows.count <= store.limits.setEntries.value) {
    load.copyPacked(SetValue, SetEncoding.Listpack, rows.distinct(store.hasher), rows.count);
    return;
  }
  const set = load.begin(SetValue);
  set.expect(rows.count, new Slice());
  for (let row = 0; row < rows.count; row++) if (!set.add(rows.text(row))) refuseRepeat(reader);
}

export const storedSet: StoredForm<SetValue> = {
  reads: [RdbType.Set, RdbType.SetIntset, RdbType.SetListpack],
  layouts: {
    [RdbType.Set]: [each(STRING)],
    [RdbType.SetIntset]: [BRIEF_STRING],
    [RdbType.SetListpack]: [listpack(MEMBERS)],
  },
  isSavedInPieces: hasLargeHandle,

  typeOf(record) {
    if (record.isLarge) return RdbType.Set;
    if (record.encoding === SetEncoding.Intset) return RdbType.SetIntset;
    return isPortable(listpackBytesOf(record)) ? RdbType.SetListpack : RdbType.Set;
  },

  save(record, type, out, pieces) {
    if (type !== RdbType.Set) return void out.string(packedSetBytes(record));
    const set = new SetValue(record);
    out.length(set.size);
    return set.visitAll((member) => out.string(member), pieces !== undefined);
  },

  rewrite: (set, out, pieces) => set.visitAll(out.batches('SADD', set.size), pieces !== undefined),

  load(load) {
    if (load.type === RdbType.Set) return readMembers(load.reader, load.begin(SetValue));
    if (load.type === RdbType.SetIntset) loadIntset(load);
    else loadListpack(load);
    return undefined;
  },
};
