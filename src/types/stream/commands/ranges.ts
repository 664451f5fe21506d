import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { Options, parsed } from '../../../core/command/options.ts';
import { readStream } from './access.ts';
import { NO_LIMIT, replyRange } from './entry-replies.ts';
import { toEndId, toStartId } from './ids.ts';

const RANGE_OPTIONS = new Options({ count: parsed((args, at) => args.integer(at)) });

function range({ db, args, reply }: Call, isReversed: boolean): void {
  const start = toStartId(args.bytes(isReversed ? 3 : 2));
  const end = toEndId(args.bytes(isReversed ? 2 : 3));
  const { count = NO_LIMIT } = RANGE_OPTIONS.read(args, 4);
  const stream = readStream(db, args.bytes(1));
  if (stream === undefined) reply.array(0);
  else if (count <= 0) reply.nullArray();
  else replyRange(reply, stream, { start, end, count, isReversed });
}

export const rangeCommands: Declaration[] = [
  {
    name: 'xlen',
    arity: 2,
    flags: Flag.Readonly | Flag.Fast,
    keys: firstKey('RO'),
    since: '5.0.0',
    syntax: 'key',
    summary: 'Counts the entries of a stream.',
    run({ db, args, reply }) {
      reply.integer(readStream(db, args.bytes(1))?.length ?? 0);
    },
  },
  {
    name: 'xrange',
    arity: -4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '5.0.0',
    syntax: 'key start end [COUNT count]',
    summary: 'Gives the entries between two ids, oldest first.',
    run: (call) => range(call, false),
  },
  {
    name: 'xrevrange',
    arity: -4,
    flags: Flag.Readonly | Flag.Brief,
    keys: firstKey('RO', 'access'),
    since: '5.0.0',
    syntax: 'key end start [COUNT count]',
    summary: 'Gives the entries between two ids, newest first.',
    run: (call) => range(call, true),
  },
];
