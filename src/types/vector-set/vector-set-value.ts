import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { VectorSet } from './vector-set.ts';

/** The module type under which Redis stores a vector set. */
export const MODULE_ID = { name: 'vectorset', version: 0 };

/** A new value has no set until `hold` gives it one, since a set needs its settings. */
export class VectorSetValue extends Value {
  static readonly type = newTypeId();

  static initialize(): void {}

  get set(): VectorSet {
    return this.record.handle as VectorSet;
  }

  override get isVacant(): boolean {
    return !this.record.isLarge || this.set.size === 0;
  }

  hold(set: VectorSet): VectorSet {
    this.record.holdHandle(set);
    return set;
  }
}
