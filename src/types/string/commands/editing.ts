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

/** A key's string, open for change, and created or padded with zeros to be at least this long. */
export function editString(db: Database, key: Slice, minLength: number): StringValue {
  const string = db.editOrCreate(key, StringValue);
  string.growTo(minLength);
  return string;
}
