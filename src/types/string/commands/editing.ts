/** What the commands that work on parts of a string share. */
import type { Slice } from '../../../bytes/slice.ts';
import { ClientFlag } from '../../../core/clients/client.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { MAX_STRING_BYTES } from '../../../core/memory/ref.ts';
import { StringValue } from '../string-value.ts';

/** How long a command may make a string. A write that a master or the AOF has accepted is not held to our setting. */
export function maxStringBytes({ db, client }: Call): number {
  if (client.flags & (ClientFlag.Master | ClientFlag.Loader)) return MAX_STRING_BYTES;
  return Math.min(db.store.limits.stringBytes.value, MAX_STRING_BYTES);
}

/** Turns inclusive indexes, which count from the end if negative, into a half-open range within `length`. */
export function clampRange(start: number, end: number, length: number): [from: number, to: number] {
  const resolve = (index: number) => Math.max(index < 0 ? length + index : index, 0);
  const to = Math.min(resolve(end) + 1, length);
  return [Math.min(resolve(start), to), to];
}

/** A string of zeros that is not yet in the database. If there is no memory for it, nothing is left behind. */
export function draftString(db: Database, key: Slice, length: number): StringValue {
  const draft = db.draft(key, StringValue);
  try {
    draft.resize(length);
  } catch (error) {
    db.discard(draft);
    throw error;
  }
  return draft;
}

/** A key's string, created or padded with zeros to be at least this long, to change in place and then commit. */
export function writeString(db: Database, key: Slice, minLength: number): StringValue {
  const existing = db.write(key, StringValue);
  existing?.growTo(minLength);
  if (existing) return existing;
  const draft = draftString(db, key, minLength);
  db.attach(key, draft.record);
  return draft;
}
