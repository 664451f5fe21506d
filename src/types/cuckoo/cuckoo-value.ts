import { newTypeId, Value } from '../../core/keyspace/value.ts';

export const CUCKOO_TYPE_NAME = 'MBbloomCF';

/** The view that the keyspace knows. `CuckooFilter` has the operations, which load on first use. */
export class CuckooValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}
