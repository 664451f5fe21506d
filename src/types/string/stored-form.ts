import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { LONG_BLOCK_BYTES, PagedBlock, type VisitPage } from '../../core/keyspace/paged-block.ts';
import { AFTER_ALL_PIECES, type StoredForm } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { BRIEF_STRING } from '../../core/rdb/layout.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { LENGTH_BYTES } from './string-block.ts';
import type { StringValue } from './string-value.ts';
import { bytesOfString, createString } from './string-value.ts';

const CRLF = Slice.of('\r\n');
const text = new Slice();

function capturePages(record: KeyRecord, visit: VisitPage): Capture {
  return PagedBlock.of(record).capture(LENGTH_BYTES, bytesOfString(record, text).length, visit);
}

export const storedString: StoredForm<StringValue> = {
  reads: [RdbType.String],
  layouts: { [RdbType.String]: [BRIEF_STRING] },
  typeOf: () => RdbType.String,
  isSavedInPieces: (record) => !record.isInline && bytesOfString(record, text).length > LONG_BLOCK_BYTES,

  save(record, _type, out, pieces) {
    if (pieces !== undefined) return capturePages(record, (piece, index) => pieces.stringPiece(index + 1, piece));
    out.string(bytesOfString(record, text));
    return undefined;
  },

  rewrite({ record, bytes }, out, pieces) {
    if (pieces === undefined) return void out.command('SET', [bytes]);
    const argument = out.longCommand('SET', bytes.length);
    pieces.moveTo(AFTER_ALL_PIECES);
    argument.raw(CRLF);
    return capturePages(record, (piece, index) => {
      pieces.moveTo(index + 1);
      argument.raw(piece);
    });
  },

  load({ reader, record, key, expiry }) {
    createString(record, key, reader.briefString(text), expiry);
    return undefined;
  },
};
