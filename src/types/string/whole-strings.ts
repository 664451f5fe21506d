/** Reading and setting a key's string as a whole. A Slice that is returned is valid until the next is. */

import { Slice } from '../../bytes/slice.ts';
import { WRONG_TYPE } from '../../core/common/command-error.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Expiry } from '../../core/keyspace/key-record.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import { bytesOfString, createString, overwriteString, StringValue } from './string-value.ts';

/** In place of an expiry: whatever the key has now. */
export const KEEP_EXPIRY = 'keep';

const text = new Slice();

/** Throws WRONG_TYPE. */
export function readString(db: Database, key: Slice): Slice | undefined {
  return stringOf(db.find(key));
}

/** The string in a record that was just looked up. Throws WRONG_TYPE. */
export function stringOf(record: KeyRecord | undefined): Slice | undefined {
  if (record === undefined) return undefined;
  if (record.type !== StringValue.type) throw WRONG_TYPE;
  return bytesOfString(record, text);
}

/** Sets a key to a copy of `value`, whatever it held. */
export function setString(
  db: Database,
  key: Slice,
  value: Slice,
  expiry: Expiry | typeof KEEP_EXPIRY,
  event: string,
): void {
  replaceString(db, key, db.findForWrite(key), value, expiry, event);
}

/** The same, given what `findForWrite` has just found. */
export function replaceString(
  db: Database,
  key: Slice,
  old: KeyRecord | undefined,
  value: Slice,
  expiry: Expiry | typeof KEEP_EXPIRY,
  event: string,
): void {
  const newExpiry = expiry === KEEP_EXPIRY ? old?.expiry : expiry;
  if (db.context.hooks.event.isEmpty === false && event === 'set') db.notifyOverwrite(key, old?.type, StringValue.type);
  if (old?.type === StringValue.type && db.overwrite(key, old, overwriteString, value, newExpiry, event)) return;
  const record = new KeyRecord(db.store);
  createString(record, key, value, newExpiry);
  db.put(key, old, record, event);
}
