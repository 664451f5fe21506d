/**
 * A JSON document. One of ordinary size is a single run of bytes, in its record or in a block:
 *
 *     length of the text: 4 bytes │ [ │ canonical text │ ] │ directory, unless the text is short
 *
 * The brackets make it the reply to `JSON.GET key $` as it is. `storage/directory.ts` describes the directory. A larger
 * document is a Tree.
 */
import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';

/** As TYPE gives it, and as a snapshot names it. */
export const JSON_TYPE_NAME = 'ReJSON-RL';
export const TEXT_AT = 5;
/** The bytes around the text, without the directory. */
export const FRAME_BYTES = TEXT_AT + 1;

/** The view that the keyspace knows. `Document` has the operations, which load on first use. */
export class JsonValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}

  override get isVacant(): boolean {
    return this.record.isInline && this.record.inlineLength === 0;
  }
}

/** The text of a document that is not large. */
export function flatTextOf(record: KeyRecord, into: Slice): Slice {
  const { arena } = record.store;
  if (record.isInline) record.readInline(into);
  else into.set(arena.regionOf(record.block), arena.offsetOf(record.block), 0);
  const { region, start } = into;
  return into.set(region, start + TEXT_AT, region.view.getInt32(start, true));
}

/** A document that has a directory is too long to lie in its record anyway. */
export function framedBytesOf(record: KeyRecord): Slice {
  const text = flatTextOf(record, new Slice());
  return text.set(text.region, text.start - TEXT_AT, text.length + FRAME_BYTES);
}
