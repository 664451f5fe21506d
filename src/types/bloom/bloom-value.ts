import { newTypeId, Value } from '../../core/keyspace/value.ts';

export const BLOOM_TYPE_NAME = 'MBbloom--';

/** The view that the keyspace knows. `BloomFilter` has the operations, which load on first use. */
export class BloomValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}
