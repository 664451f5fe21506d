/** The patterns of SORT's BY and GET options, which turn an element into a key, and perhaps a field of it. */

import { ByteBuffer } from '../bytes/byte-buffer.ts';
import { Slice } from '../bytes/slice.ts';
import { toText } from '../core/command/args.ts';
import type { Database } from '../core/keyspace/database.ts';
import { expiryCutoffMs } from '../types/hash/field-expirer.ts';
import { HashValue } from '../types/hash/hash-value.ts';
import { StringValue } from '../types/string/string-value.ts';
import { stringOf } from '../types/string/whole-strings.ts';

/** Gives the bytes that an element leads to, valid until the next look-up. */
export type LookUp = (db: Database, element: Slice) => Slice | undefined;

const FIELD_MARK = '->';
/** The key that is being looked up. */
const name = new ByteBuffer();

/** Redis reads some text as C strings, which end at the first NUL. */
export function untilNul(text: Slice): Slice {
  for (let at = 0; at < text.length; at++) if (text.at(at) === 0) return text.sub(0, at);
  return text;
}

export function readsKeys(pattern: Slice): boolean {
  return toText(untilNul(pattern)).includes('*');
}

export const itself: LookUp = (_, element) => element;

function readString(db: Database, key: Slice): Slice | undefined {
  const record = db.find(key);
  return record?.type === StringValue.type ? stringOf(record) : undefined;
}

function readField(db: Database, key: Slice, field: Slice): Slice | undefined {
  const record = db.find(key);
  if (record?.type !== HashValue.type) return undefined;
  const hash = new HashValue(record);
  if (!hash.expiresBefore(field, expiryCutoffMs(db))) return hash.get(field);
  db.context.hooks.overdueField.emit(db, key, field);
  return undefined;
}

/** `#` is the element. Otherwise the element takes the place of the first `*`, and `->` after that names a field. */
export function compilePattern(pattern: Slice): LookUp {
  const text = toText(untilNul(pattern));
  if (text === '#') return itself;
  const starAt = text.indexOf('*');
  if (starAt < 0) return () => undefined;
  const markAt = text.indexOf(FIELD_MARK, starAt);
  const fieldAt = markAt + FIELD_MARK.length;
  const field = markAt >= 0 && fieldAt < text.length ? pattern.sub(fieldAt) : undefined;
  const prefix = pattern.sub(0, starAt);
  const suffix = pattern.sub(starAt + 1, field ? markAt : pattern.length);
  const key = new Slice();
  return (db, element) => {
    name.clear();
    name.append(prefix);
    name.append(element);
    name.append(suffix);
    key.set(name.region, 0, name.length);
    return field ? readField(db, key, field) : readString(db, key);
  };
}
