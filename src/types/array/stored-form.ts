/**
 * An array is stored as below. The elements are in order of index, unless the array changed while it was saved.
 *
 *     array:    element count │ 0, or 1 and the index last inserted at │ element │ …
 *     element:  index │ tag │ a string, or an integer or a double in 8 bytes
 */

import { Slice } from '../../bytes/slice.ts';
import type { Pieces, StoredForm } from '../../core/keyspace/type-definition.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { RdbType, versionFor } from '../../core/rdb/format.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { afterCapture } from '../../core/structures/capture.ts';
import { parseOrdinaryDouble } from '../../numbers/double.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { formatInt64, parseInt64, toUnsigned } from '../../numbers/int64.ts';
import { ArrayValue } from './array-value.ts';
import { ALL_INDEXES, MAX_INDEX, offsetIndex } from './indexes.ts';
import { isShortFloat, printShortFloat } from './short-floats.ts';
import type { ElementVisitor, SparseArray } from './sparse-array.ts';

enum Tag {
  Text = 0,
  Integer = 1,
  Float = 2,
  ShortText = 3,
}

const NINE = 0x39;
const MAX_SHORT_TEXT_BYTES = 7;
/** Redis tags integers of 62 bits. */
const INTEGER_LIMIT = 2 ** 61;

/** Returns false if Redis would keep it as text. */
function writeAsNumber(out: RdbOutput, element: Slice): boolean {
  const integer = parseInt64(element);
  if (integer !== undefined && integer >= -INTEGER_LIMIT && integer < INTEGER_LIMIT) {
    out.byte(Tag.Integer);
    out.time(integer);
    return true;
  }
  const float = parseOrdinaryDouble(element);
  if (!isShortFloat(element, float)) return false;
  out.byte(Tag.Float);
  out.double(float);
  return true;
}

function writeElement(out: RdbOutput, index: Int64, element: Slice): void {
  out.length(index);
  if (element.length > 0 && element.at(0) <= NINE && writeAsNumber(out, element)) return;
  out.byte(element.length <= MAX_SHORT_TEXT_BYTES ? Tag.ShortText : Tag.Text);
  out.string(element);
}

function readIndex(reader: RdbReader): Int64 {
  const index = toUnsigned(reader.integer());
  return typeof index === 'bigint' && index > MAX_INDEX ? reader.fail("an array's index is out of range") : index;
}

function readElement(reader: RdbReader, into: Slice): Slice {
  const tag = reader.length();
  if (tag === Tag.Integer) return formatInt64(reader.time());
  if (tag === Tag.Float) return printShortFloat(reader.double());
  if (tag !== Tag.Text && tag !== Tag.ShortText) reader.fail(`unknown kind of array element ${tag}`);
  const text = reader.briefString(into);
  return tag === Tag.ShortText && text.length > MAX_SHORT_TEXT_BYTES ? reader.fail('damaged array element') : text;
}

function* readArray(reader: RdbReader, array: SparseArray): Generator<void> {
  const count = reader.count();
  const hasInserted = reader.length();
  if (count === 0 || hasInserted > 1) reader.fail('damaged array');
  if (hasInserted) array.nextIndex = offsetIndex(readIndex(reader), 1);
  const text = new Slice();
  while (array.count < count) {
    if (!array.set(readIndex(reader), readElement(reader, text))) reader.fail("an array's index occurs twice");
    if (reader.endsStep()) yield;
  }
}

function visitElements(array: SparseArray, visit: ElementVisitor, pieces?: Pieces): Capture | undefined {
  return pieces !== undefined ? array.capture(visit) : void array.forEach(ALL_INDEXES, visit);
}

export const storedArray: StoredForm<ArrayValue> = {
  reads: [RdbType.Array],
  typeOf: () => RdbType.Array,
  leastVersion: () => versionFor(RdbType.Array),
  isSavedInPieces: hasLargeHandle,

  save(record, _type, out, pieces) {
    const array = new ArrayValue(record).elements;
    out.length(array.count);
    out.length(array.nextIndex === 0 ? 0 : 1);
    if (array.nextIndex !== 0) out.length(offsetIndex(array.nextIndex, -1));
    return visitElements(array, (index, element) => writeElement(out, index, element), pieces);
  },

  rewrite({ elements }, out, pieces) {
    const { nextIndex } = elements;
    const seek = (): void => (nextIndex === 0 ? undefined : out.command('ARSEEK', [nextIndex]));
    const capture = visitElements(elements, out.batches('ARMSET', elements.count), pieces);
    return capture !== undefined ? afterCapture(capture, seek) : void seek();
  },

  load: (load) => readArray(load.reader, load.begin(ArrayValue).elements),
};
