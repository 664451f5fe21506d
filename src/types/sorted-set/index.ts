import { family } from '../../core/command/command.ts';
import { Digest } from '../../core/keyspace/digest.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import { formatShortest } from '../../numbers/double.ts';
import type { TypeModule } from '../type-module.ts';
import { algebraCommands } from './commands/algebra.ts';
import { browsingCommands } from './commands/browsing.ts';
import { placeCommands } from './commands/geo/places.ts';
import { searchCommands } from './commands/geo/searches.ts';
import { memberCommands } from './commands/members.ts';
import { popCommands } from './commands/pops.ts';
import { rangeCommands } from './commands/ranges.ts';
import { SortedSetValue } from './sorted-set-value.ts';
import { storedSortedSet } from './stored-form.ts';
import { TreeMembers } from './tree-members.ts';

/** Sorted sets, and the places that are kept in them. */
export const sortedSetType: TypeModule<SortedSetValue> = {
  name: 'zset',
  kind: SortedSetValue,
  eventClass: EventClass.SortedSet,
  digestNumber: 3,
  stored: storedSortedSet,
  encodingName: (record) => (record.isLarge ? 'skiplist' : 'listpack'),
  packedBytes: listpackBytesOf,
  unpark: TreeMembers.unpark,
  // With raised thresholds a listpack can be a large block, and it takes a member and its score in two steps.
  survivesRefusal: (record) => record.isLarge,

  digest(set, digest) {
    set.forEach((member, score) => {
      digest.add(new Digest().chain(member).chain(formatShortest(score)).bytes);
    });
  },

  attach({ commands, blocking }) {
    const declarations = [memberCommands, rangeCommands, popCommands(blocking), algebraCommands, browsingCommands];
    commands.add(family({ group: 'sorted-set', categories: ['sortedset'] }, declarations.flat()));
    commands.add(family({ group: 'geo', categories: ['geo'] }, [...placeCommands, ...searchCommands]));
  },
};
