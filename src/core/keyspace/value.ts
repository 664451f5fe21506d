import type { Edit } from './edit.ts';
import type { KeyRecord } from './key-record.ts';

/** A type's number in this process. It is kept in records, and never stored. */
export type TypeId = number & { readonly brand: 'TypeId' };

/** For the commonest type, whose records go without the byte that names a type. */
export const PLAIN_TYPE = 0 as TypeId;
export const MAX_TYPE_COUNT = 32;

let lastTypeId: number = PLAIN_TYPE;

export function newTypeId(): TypeId {
  if (++lastTypeId === MAX_TYPE_COUNT) throw new Error(`A record can name only ${MAX_TYPE_COUNT} types`);
  return lastTypeId as TypeId;
}

/** A view of one key's value, with the operations of its type. It is valid as long as its record is. */
export abstract class Value {
  constructor(readonly record: KeyRecord) {}

  /** Whether the key should cease to exist. */
  get isVacant(): boolean {
    return false;
  }

  /** Where the handler reports what it has changed. Only a view that was opened for change has one. */
  get edit(): Edit {
    const { edit } = this.record;
    if (edit === undefined) throw new Error('A value is being changed outside an edit');
    return edit;
  }
}

/** The class of such views. */
export interface ValueKind<V extends Value> {
  readonly type: TypeId;
  new (record: KeyRecord): V;
  /** Gives a new record the empty value of this type. `hasRoom` says that the record was made to hold it inline. */
  initialize(record: KeyRecord, hasRoom?: boolean): void;
}
