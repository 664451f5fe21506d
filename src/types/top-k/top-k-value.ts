import { newTypeId, Value } from '../../core/keyspace/value.ts';

export const TOP_K_TYPE_NAME = 'TopK-TYPE';

/** The view that the keyspace knows. `TopK` has the operations, which load on first use. */
export class TopKValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}
