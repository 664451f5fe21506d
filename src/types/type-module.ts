import type { Core } from '../core/core.ts';
import type { TypeDefinition } from '../core/keyspace/type-definition.ts';
import type { Value } from '../core/keyspace/value.ts';

/** A type of value: what the keyspace and snapshots need of it, and what it adds to a server. */
export interface TypeModule<V extends Value = Value> extends TypeDefinition<V> {
  /** Adds its commands, and any indexes, timers and INFO fields. */
  attach(core: Core): void;
}
