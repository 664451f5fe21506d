import { EventClass } from '../../core/keyspace/event-class.ts';
import type { TypeModule } from '../type-module.ts';
import { ArrayValue } from './array-value.ts';
import { arrayElementCommands } from './commands/elements.ts';
import { arrayInsertionCommands } from './commands/insertion.ts';
import { arrayRangeCommands } from './commands/ranges.ts';
import { arraySearchCommands } from './commands/searching.ts';
import { ALL_INDEXES } from './indexes.ts';
import { SparseArray } from './sparse-array.ts';
import { storedArray } from './stored-form.ts';

/** Redis digests every empty index, which for a sparse array would take years. */
const MAX_DIGESTED_GAPS = 1_000_000;

export const arrayType: TypeModule<ArrayValue> = {
  name: 'array',
  kind: ArrayValue,
  eventClass: EventClass.Array,
  digestNumber: 7,
  stored: storedArray,
  encodingName: () => 'sliced-array',
  unpark: ({ arena }, descriptor) => SparseArray.unpark(arena, descriptor),
  survivesRefusal: () => true,

  digest({ elements }, digest) {
    const { length, count } = elements;
    if (length > count + MAX_DIGESTED_GAPS) {
      elements.forEach(ALL_INDEXES, (index, element) => digest.chain(String(index)).chain(element));
    } else {
      for (let index = 0; index < length; index++) digest.chain(elements.get(index) ?? '(null)');
    }
  },

  attach({ commands }) {
    commands.add(arrayElementCommands, arrayInsertionCommands, arrayRangeCommands, arraySearchCommands);
  },
};
