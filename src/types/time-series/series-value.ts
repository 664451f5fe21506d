/**
 * A time series. Its head is one block, which is all that a short series takes:
 *
 *     head:    settings │ length of the labels: 4 bytes │ length of the links: 4 bytes │ labels │ links │ open chunk
 *     label:   length: 4 bytes │ name │ length: 4 bytes │ value
 *
 * `series.ts` has the settings, `links.ts` the links and `chunk.ts` a chunk. Once a chunk has filled, a History holds the
 * head and the chunks before it.
 */
import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Ref } from '../../core/memory/ref.ts';
import type { History } from './history.ts';

export const SERIES_TYPE_NAME = 'TSDB-TYPE';
export const LABELS_LENGTH_AT = 32;
export const LINKS_LENGTH_AT = 36;
export const LABELS_AT = 40;
export const LENGTH_BYTES = 4;

/** The view that the keyspace knows. `Series` has the operations, which load on first use. */
export class SeriesValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}

export function headOf(record: KeyRecord): Ref {
  return record.isLarge ? (record.handle as History).head : record.block;
}

/** The bytes of each label, as the head has them. */
export function encodedLabelsOf(record: KeyRecord): Slice[] {
  const { arena } = record.store;
  const head = headOf(record);
  const region = arena.regionOf(head);
  const start = arena.offsetOf(head) + LABELS_AT;
  const end = start + region.view.getInt32(start - LABELS_AT + LABELS_LENGTH_AT, true);
  const skip = (at: number) => at + LENGTH_BYTES + region.view.getInt32(at, true);
  const labels: Slice[] = [];
  for (let at = start; at < end; at = skip(skip(at))) labels.push(new Slice().set(region, at, skip(skip(at)) - at));
  return labels;
}
