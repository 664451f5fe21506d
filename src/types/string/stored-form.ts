import { Slice } from '../../bytes/slice.ts';
import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { LONG_STRING_BYTES, LongString } from './long-string.ts';
import type { StringValue } from './string-value.ts';
import { bytesOfString, createString } from './string-value.ts';

const CRLF = Slice.of('\r\n');
const AFTER_ALL_PIECES = 2 ** 31 - 1;
const text = new Slice();

export const storedString: StoredForm<StringValue> = {
  reads: [RdbType.String],
  typeOf: () => RdbType.String,
  isSavedInPieces: (record) => !record.isInline && bytesOfString(record, text).length > LONG_STRING_BYTES,

  save(record, _type, out, pieces) {
    if (pieces) return LongString.of(record).capture((piece, index) => pieces.stringPiece(index + 1, piece));
    out.string(bytesOfString(record, text));
    return undefined;
  },

  rewrite({ record, bytes }, out, pieces) {
    if (pieces === undefined) return void out.command('SET', [bytes]);
    const argument = out.longCommand('SET', bytes.length);
    pieces.moveTo(AFTER_ALL_PIECES);
    argument.raw(CRLF);
    return LongString.of(record).capture((piece, index) => {
      pieces.moveTo(index + 1);
      argument.raw(piece);
    });
  },

  load({ reader, record, key, expiry }) {
    createString(record, key, reader.string(text, true), expiry);
    return undefined;
  },
};
