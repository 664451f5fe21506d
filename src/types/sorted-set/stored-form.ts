/**
 * A sorted set is stored as its listpack, or:  member count │ (member │ score) …
 *
 * A small one that is sound, in order and within today's threshold on the count is loaded by a copy; any other is
 * added member by member.
 */

import { Slice } from '../../bytes/slice.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { NULL } from '../../core/memory/ref.ts';
import { DOUBLE_BYTES, RdbType } from '../../core/rdb/format.ts';
import { each, listpack, raw, STRING } from '../../core/rdb/layout.ts';
import type { RowRules } from '../../core/rdb/listpack-check.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { isPortable, Rows, readZiplist, refuseRepeat } from '../../core/rdb/rows.ts';
import { fillOrRelease } from '../../core/structures/large-value.ts';
import { formatDouble, parseDouble, parseLenientDouble } from '../../numbers/double.ts';
import { Ordering } from './ordering.ts';
import { Origin } from './packed-members.ts';
import { ScoreTable } from './score-table.ts';
import { Change, SortedSetValue } from './sorted-set-value.ts';

/** So many are read in a few milliseconds, in which the loader need not look up. */
const MAX_COUNT_AT_ONCE = 32 * 1024;

const SCORED_MEMBERS: RowRules = { width: 2, hasScores: true };

/** In place of the length of a score's text. */
const SPECIAL_SCORES = new Map([
  [253, Number.NaN],
  [254, Number.POSITIVE_INFINITY],
  [255, Number.NEGATIVE_INFINITY],
]);

function checkScore(reader: RdbReader, score: number | undefined): number {
  return score === undefined || Number.isNaN(score) ? reader.fail('a score is not a number') : score;
}

function readTextScore(reader: RdbReader): number | undefined {
  const length = reader.byte();
  return SPECIAL_SCORES.get(length) ?? parseLenientDouble(reader.raw(length));
}

function readScore(reader: RdbReader, type: RdbType): number {
  return checkScore(reader, type === RdbType.SortedSet ? reader.double() : readTextScore(reader));
}

/** Sorting them once is much quicker than inserting each in its place. */
function readAtOnce({ reader, type, store }: ValueLoad, set: SortedSetValue, count: number): void {
  const member = new Slice();
  const ordering = new Ordering(store.arena, count);
  fillOrRelease(new ScoreTable(store), (table) => {
    table.entries.expect(count);
    for (let left = count; left > 0; left--) {
      reader.string(member);
      const score = readScore(reader, type);
      if (table.entries.find(member) !== NULL) refuseRepeat(reader);
      ordering.add(score, table.add(member, score));
    }
    set.adopt(table, ordering.finish());
  });
}

function* readMembers(load: ValueLoad, set: SortedSetValue): Generator<void> {
  const { reader, type } = load;
  const member = new Slice();
  const count = reader.count();
  if (count > load.store.limits.sortedSetEntries.value && count <= MAX_COUNT_AT_ONCE) {
    readAtOnce(load, set, count);
    return;
  }
  set.expect(count);
  for (let left = count; left > 0; left--) {
    reader.string(member);
    if (set.set(member, readScore(reader, type)) !== Change.Added) refuseRepeat(reader);
    if (reader.endsStep()) yield;
  }
}

function scoreIn(reader: RdbReader, rows: Rows, row: number): number {
  const integer = rows.integer(row, 1);
  return integer === undefined ? checkScore(reader, parseDouble(rows.text(row, 1))) : Number(integer);
}

function loadPacked(load: ValueLoad, packed: Slice): void {
  const { reader, store } = load;
  const rows = new Rows(reader, packed, 2);
  let isInOrder = true;
  for (let row = 0, previous = 0; isInOrder && row < rows.count; row++) {
    const score = scoreIn(reader, rows, row);
    isInOrder = row === 0 || (previous - score || rows.text(row - 1).compare(rows.text(row))) < 0;
    previous = score;
  }
  if (isInOrder && rows.count <= store.limits.sortedSetEntries.value) {
    load.copyPacked(SortedSetValue, Origin.Loaded, rows.distinct(store.hasher), rows.count);
    return;
  }
  const set = load.begin(SortedSetValue);
  set.expect(rows.count);
  for (let row = 0; row < rows.count; row++) {
    if (set.set(rows.text(row), scoreIn(reader, rows, row)) !== Change.Added) refuseRepeat(reader);
  }
}

function loadListpack(load: ValueLoad): void {
  const unusual = load.readRows(
    SortedSetValue,
    Origin.Loaded,
    SCORED_MEMBERS,
    load.store.limits.sortedSetEntries.value,
  );
  if (unusual !== undefined) loadPacked(load, unusual);
}

export const storedSortedSet: StoredForm<SortedSetValue> = {
  reads: [RdbType.SortedSetWithTextScores, RdbType.SortedSet, RdbType.SortedSetZiplist, RdbType.SortedSetListpack],
  layouts: {
    [RdbType.SortedSet]: [each(STRING, raw(DOUBLE_BYTES))],
    [RdbType.SortedSetListpack]: [listpack(SCORED_MEMBERS)],
  },
  typeOf: (record) =>
    !record.isLarge && isPortable(listpackBytesOf(record)) ? RdbType.SortedSetListpack : RdbType.SortedSet,
  isSavedInPieces: hasLargeHandle,

  save(record, type, out, pieces) {
    if (type === RdbType.SortedSetListpack) return void out.string(listpackBytesOf(record));
    const set = new SortedSetValue(record);
    out.length(set.size);
    return set.visitAll((member, score) => {
      out.string(member);
      out.double(score);
    }, pieces !== undefined);
  },

  rewrite(set, out, pieces) {
    const add = out.batches('ZADD', set.size);
    return set.visitAll((member, score) => add(formatDouble(score), member), pieces !== undefined);
  },

  load(load) {
    const { reader, type } = load;
    if (type === RdbType.SortedSetListpack) loadListpack(load);
    else if (type === RdbType.SortedSetZiplist) loadPacked(load, readZiplist(reader));
    else return readMembers(load, load.begin(SortedSetValue));
    return undefined;
  },
};
