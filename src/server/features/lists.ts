import { parseSize } from '../../config/directive.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { sortCommands } from '../../keys/sort.ts';
import { listCommands } from '../../types/list/commands/elements.ts';
import { blockingListCommands, listPopCommands } from '../../types/list/commands/pops.ts';

const MAX_PACKED_THRESHOLD_BYTES = 2 ** 32 - 2 ** 20;
const BAD_THRESHOLD = new CommandError('ERR argument must be a memory value bigger than 1 and smaller than 4gb');

export function attachLists({ commands, blocking, debug, sortPatterns }: Core): void {
  commands.add(listCommands, listPopCommands, blockingListCommands(blocking), sortCommands(sortPatterns));
  debug.add({
    name: 'quicklist-packed-threshold',
    arity: 3,
    syntax: 'size',
    summary: 'Checks the size, and has no effect: every node of a list is packed, however large its elements.',
    run({ args, reply }) {
      const sizeBytes = parseSize(args.text(2));
      if (sizeBytes === undefined || sizeBytes > MAX_PACKED_THRESHOLD_BYTES) throw BAD_THRESHOLD;
      reply.ok();
    },
  });
}
