import { newTypeId, Value } from '../../core/keyspace/value.ts';

export const COUNT_MIN_TYPE_NAME = 'CMSk-TYPE';

/** The view that the keyspace knows. `CountMin` has the operations, which load on first use. */
export class CountMinValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}
}
