import { EventClass } from '../../core/keyspace/event-class.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { TypeModule } from '../type-module.ts';
import { vectorSetCommands } from './commands/declarations.ts';
import { digestSet, loadSet, saveSet, unparkSet } from './vector-set.lazy.ts';
import { MODULE_ID, VectorSetValue } from './vector-set-value.ts';

/** Named vectors, which are found by their likeness to another. */
export const vectorSetType: TypeModule<VectorSetValue> = {
  name: 'vectorset',
  module: { name: 'vectorset', version: 1, library: /^vset\.so$/ },
  kind: VectorSetValue,
  eventClass: EventClass.Module,
  digestNumber: 5,
  stored: {
    reads: MODULE_ID.name,
    typeOf: () => RdbType.Module,
    isSavedInPieces: hasLargeHandle,
    save: (record, _type, out, pieces) => saveSet(new VectorSetValue(record).set, out, pieces !== undefined),
    load: loadSet,
  },
  encodingName: () => 'raw',
  digest: digestSet,
  unpark: unparkSet,
  survivesRefusal: () => true,
  attach: (core) => core.commands.add(vectorSetCommands(core)),
};
