import type { Slice } from '../../bytes/slice.ts';

/** The expiry of a field that stays. Any other is a Unix time in milliseconds. */
export const NEVER = Number.POSITIVE_INFINITY;
/** In place of an expiry: whatever the field has now. */
export const SAME_EXPIRY = -1;

/** In place of the value of a field that the hash does not have. */
export const MISSING = null;

/** The slices are valid during the call, which must not change the hash. */
export type VisitField = (field: Slice, value: Slice, expiryMs: number) => void;

/** What each encoding of a hash can do. HashValue describes the operations. */
export interface Fields {
  readonly size: number;
  readonly nextExpiryMs: number;
  nextToExpire(): Slice;
  get(field: Slice): Slice | undefined;
  expiryOf(field: Slice): number | undefined;
  set(field: Slice, value: Slice, expiryMs: number): boolean;
  addNew(field: Slice, value: Slice, expiryMs: number): void;
  setExpiry(field: Slice, expiryMs: number): void;
  delete(field: Slice): boolean;
  scan(cursor: number, count: number, visit: VisitField, readsValues?: boolean): number;
  draw(): number;
  show(drawn: number, visit: VisitField): void;
}

/** The latest expiry that Redis's stored form holds, in the year 10889. A later one from Valkey becomes this. */
export const MAX_FIELD_EXPIRY_MS = 2 ** 48 - 1;
