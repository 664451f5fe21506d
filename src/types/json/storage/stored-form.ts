/**
 * A document is one string in a module's frame. Encoding 3 is JSON, which every version of RedisJSON 2 reads. Encoding 4
 * is CBOR, which is written only for a document with an array whose kind the text would lose.
 */

import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Digest } from '../../../core/keyspace/digest.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { AFTER_ALL_PIECES, type Pieces } from '../../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../../core/keyspace/value-load.ts';
import type { RdbType } from '../../../core/rdb/format.ts';
import { ModuleReader, ModuleWriter } from '../../../core/rdb/module-values.ts';
import { RdbError } from '../../../core/rdb/reader.ts';
import type { RdbOutput } from '../../../core/rdb/writer.ts';
import { type Capture, captureOf } from '../../../core/structures/capture.ts';
import { JSON_TYPE_NAME, JsonValue } from '../json-value.ts';
import { JsonNode } from '../node.ts';
import { parseStored } from '../text/parser.ts';
import { hasMark, removeMarks } from '../text/scanning.ts';
import { readCbor, writeCbor } from './cbor.ts';
import { Document } from './document.ts';
import type { FrozenTree } from './frozen-tree.ts';
import type { Tree } from './tree.ts';

const TEXT_ENCODING = 3;
const CBOR_ENCODING = 4;
const PIECE_BYTES = 64 * 1024;
const LEAVES_PER_STEP = 32;

function saveText(text: Slice, hasMarks: boolean, out: RdbOutput): undefined {
  const cbor = hasMarks ? new ByteBuffer() : undefined;
  if (cbor) writeCbor(cbor, JsonNode.ofText(text));
  const items = new ModuleWriter(out, { name: JSON_TYPE_NAME, version: cbor ? CBOR_ENCODING : TEXT_ENCODING });
  items.string(cbor?.toSlice() ?? text);
  items.end();
}

/** CBOR is written in one step. */
function* saveFrozen(frozen: FrozenTree, out: RdbOutput, pieces: Pieces): Generator<void> {
  const text = new ByteBuffer();
  let leafCount = 0;
  for (const _ of frozen.findMarks()) if (++leafCount % LEAVES_PER_STEP === 0) yield;
  if (frozen.hasMarks) {
    for (const part of frozen.parts()) text.append(part);
    return saveText(text.toSlice(), true, out);
  }
  const items = new ModuleWriter(out, { name: JSON_TYPE_NAME, version: TEXT_ENCODING });
  let place = 0;
  items.beginStringInPieces();
  for (const part of frozen.parts()) {
    if (text.length >= PIECE_BYTES) {
      pieces.stringPiece(++place, text.toSlice());
      text.length = 0;
    }
    text.append(part);
    if (text.length >= PIECE_BYTES) yield;
  }
  pieces.stringPiece(++place, text.toSlice());
  pieces.moveTo(AFTER_ALL_PIECES);
  items.end();
}

export function saveJson(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  if (pieces) {
    const tree = record.handle as Tree;
    return captureOf(saveFrozen(tree.freeze(), out, pieces), () => tree.thaw());
  }
  const { text, mayHaveMarks } = new Document(record);
  return saveText(text, mayHaveMarks && hasMark(text), out);
}

export function loadJson(load: ValueLoad): undefined {
  const { reader, moduleVersion } = load;
  if (moduleVersion !== TEXT_ENCODING && moduleVersion !== CBOR_ENCODING) {
    reader.lack(`it is a JSON document in encoding ${moduleVersion}, and this server reads only 3 and 4`);
  }
  const items = new ModuleReader(reader);
  const bytes = items.string();
  items.end();
  try {
    const value = moduleVersion === TEXT_ENCODING ? parseStored(bytes, false) : readCbor(bytes);
    new Document(load.begin(JsonValue).record).store(value);
  } catch (error) {
    if (!(error instanceof CommandError || error instanceof RdbError)) throw error;
    reader.fail(`a JSON document is damaged: ${error instanceof RdbError ? error.reason : error.message}`);
  }
}

export function digestJson({ record }: JsonValue, digest: Digest): void {
  const text = new Document(record).text.copy();
  removeMarks(text.region.bytes, text.start, text.end);
  digest.chain(text);
}
