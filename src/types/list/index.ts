import { parseSize } from '../../config/directive.ts';
import type { DebugSubcommand } from '../../core/command/debug-table.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import { listpackBytesOf } from '../../core/keyspace/packed-values.ts';
import type { TypeModule } from '../type-module.ts';
import { listCommands } from './commands/elements.ts';
import { blockingListCommands, listPopCommands } from './commands/pops.ts';
import { Deque } from './deque.ts';
import { ListValue } from './list-value.ts';
import { storedList } from './stored-form.ts';

const MAX_PACKED_THRESHOLD_BYTES = 2 ** 32 - 2 ** 20;
const BAD_THRESHOLD = new CommandError('ERR argument must be a memory value bigger than 1 and smaller than 4gb');

const debugPackedThreshold: DebugSubcommand = {
  name: 'quicklist-packed-threshold',
  arity: 3,
  syntax: 'size',
  summary: 'Checks the size, and has no effect: every node of a list is packed, however large its elements.',
  run({ args, reply }) {
    const sizeBytes = parseSize(args.text(2));
    if (sizeBytes === undefined || sizeBytes > MAX_PACKED_THRESHOLD_BYTES) throw BAD_THRESHOLD;
    reply.ok();
  },
};

export const listType: TypeModule<ListValue> = {
  name: 'list',
  kind: ListValue,
  eventClass: EventClass.List,
  digestNumber: 1,
  stored: storedList,
  encodingName: (record) => (record.isLarge ? 'quicklist' : 'listpack'),
  digest: (list, digest) => list.forEach(digest.chain.bind(digest)),
  packedBytes: listpackBytesOf,
  unpark: ({ arena }, descriptor) => Deque.unpark(arena, descriptor),
  survivesRefusal: () => true,

  attach({ commands, blocking, debug }) {
    commands.add(listCommands, listPopCommands, blockingListCommands(blocking));
    debug.add(debugPackedThreshold);
  },
};
