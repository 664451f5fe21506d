import { EventClass } from '../../core/keyspace/event-class.ts';
import type { TypeModule } from '../type-module.ts';
import { setAlgebraCommands } from './commands/algebra.ts';
import { setCommands } from './commands/members.ts';
import { setPopCommands } from './commands/pops.ts';
import { LargeSet, packedSetBytes, SetEncoding } from './set-encodings.ts';
import { SetValue } from './set-value.ts';
import { storedSet } from './stored-form.ts';

export const setType: TypeModule<SetValue> = {
  name: 'set',
  kind: SetValue,
  eventClass: EventClass.Set,
  digestNumber: 2,
  stored: storedSet,
  digest: (set, digest) => set.forEach(digest.add.bind(digest)),
  packedBytes: packedSetBytes,
  unpark: (store, descriptor) => new LargeSet(store, descriptor),
  survivesRefusal: () => true,

  encodingName(record) {
    if (record.isLarge) return 'hashtable';
    return record.encoding === SetEncoding.Intset ? 'intset' : 'listpack';
  },

  attach({ commands }) {
    commands.add(setCommands, setPopCommands, setAlgebraCommands);
  },
};
