import { newTypeId, Value } from '../../core/keyspace/value.ts';

export const T_DIGEST_TYPE_NAME = 'TDIS-TYPE';

/** The view that the keyspace knows. `TDigest` has the operations, which load on first use. */
export class TDigestValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}
