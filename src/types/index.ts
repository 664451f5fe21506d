import type { Core } from '../core/core.ts';
import { arrayType } from './array/index.ts';
import { bloomType } from './bloom/index.ts';
import { countMinType } from './count-min/index.ts';
import { cuckooType } from './cuckoo/index.ts';
import { hashType } from './hash/index.ts';
import { jsonType } from './json/index.ts';
import { listType } from './list/index.ts';
import { setType } from './set/index.ts';
import { sortedSetType } from './sorted-set/index.ts';
import { streamType } from './stream/index.ts';
import { stringType } from './string/index.ts';
import { suggestionsType } from './suggestions/index.ts';
import { tDigestType } from './t-digest/index.ts';
import { timeSeriesType } from './time-series/index.ts';
import { topKType } from './top-k/index.ts';
import type { TypeModule } from './type-module.ts';
import { vectorSetType } from './vector-set/index.ts';

/** Every type of value. Each lies in a folder of its own, and this list is all that joins it to the server. */
export const TYPES: readonly TypeModule[] = [
  stringType,
  hashType,
  setType,
  listType,
  sortedSetType,
  streamType,
  arrayType,
  jsonType,
  timeSeriesType,
  vectorSetType,
  bloomType,
  cuckooType,
  countMinType,
  topKType,
  tDigestType,
  suggestionsType,
];

export function attachTypes(core: Core): void {
  for (const type of TYPES) {
    core.store.types.add(type);
    type.attach(core);
  }
}
