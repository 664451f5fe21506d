import { Clock } from '../../../src/core/common/clock.ts';
import { KeyspaceContext } from '../../../src/core/keyspace/context.ts';
import { Keyspace } from '../../../src/core/keyspace/keyspace.ts';
import { createStore } from '../../support/store.ts';

export const START_MS = 1_800_000_000_000;

/** Two databases, and a clock that moves only when the test moves it. */
export function createKeyspace(seed = 1) {
  const store = createStore({}, seed);
  const clock = Object.assign(new Clock(), { nowMs: START_MS });
  const context = new KeyspaceContext(store, clock);
  const keyspace = new Keyspace(context, 2);
  return { keyspace, context, clock, arena: store.arena, random: store.random, db: keyspace.databases[0] };
}
