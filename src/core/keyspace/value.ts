import type { ValueType } from './encoding.ts';
import type { KeyRecord } from './key-record.ts';

/** A view of one key's value, with the operations of its type. It is valid as long as its record is. */
export interface Value {
  readonly record: KeyRecord;
  /** Whether the key should cease to exist. Never true of a string or a stream. */
  readonly isVacant: boolean;
}

/** The class of such views. */
export interface ValueKind<V extends Value> {
  readonly type: ValueType;
  new (record: KeyRecord): V;
  /** Gives a new record the empty value of this type. */
  initialize(record: KeyRecord): void;
}
