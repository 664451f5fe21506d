import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import { SparseArray } from './sparse-array.ts';

/** An array has one encoding, so this view only leads to it. */
export class ArrayValue extends Value {
  static readonly type = newTypeId();
  readonly elements: SparseArray;

  static initialize(record: KeyRecord): void {
    record.holdHandle(new SparseArray(record.store.arena));
  }

  constructor(record: KeyRecord) {
    super(record);
    this.elements = record.handle as SparseArray;
  }

  override get isVacant(): boolean {
    return this.elements.count === 0;
  }
}
