/** XNACK. */

import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Declaration } from '../../../core/command/command.ts';
import { Flag } from '../../../core/command/command.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Blocking } from '../../../core/execution/blocking.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { INT64_MAX } from '../../../numbers/int64.ts';
import { addWrapping } from '../stream.ts';
import type { StreamId } from '../stream-id.ts';
import { countQuietly, editWithGroups, whole } from './access.ts';
import { readIds } from './ids.ts';
import { requireBoth } from './pending.ts';

const BAD_MODE = new CommandError('ERR mode must be SILENT, FAIL, or FATAL');
const BAD_ID_COUNT = new CommandError('ERR numids must be a positive integer');
const TOO_FEW_IDS = new CommandError("ERR number of IDs doesn't match numids");
const NO_IDS = new CommandError('ERR syntax error, expected IDS keyword');
const NEGATIVE_RETRY_COUNT = new CommandError('ERR Invalid RETRYCOUNT value, must be >= 0');

/** What each mode makes of an entry's delivery count. */
const MODES = new Map<string, (count: Int64) => Int64>([
  ['silent', (count) => (count > 0 ? addWrapping(count, -1) : 0)],
  ['fail', (count) => count],
  ['fatal', () => INT64_MAX],
]);

/** Read by hand, since the ids may stand anywhere among the options. */
function readOptions(args: Args): { ids: StreamId[]; isForced: boolean; retryCount: Int64 | undefined } {
  let idRange: [number, number] | undefined;
  let isForced = false;
  let retryCount: Int64 | undefined;
  for (let at = 4; at < args.count; at++) {
    const hasValue = at + 1 < args.count;
    if (hasValue && args.is(at, 'ids')) {
      const count = args.integerBetween(++at, 1, INT64_MAX, BAD_ID_COUNT);
      if (at + count >= args.count) throw TOO_FEW_IDS;
      idRange = [at + 1, at + 1 + count];
      at += count;
    } else if (hasValue && args.is(at, 'retrycount')) {
      retryCount = args.int64(++at);
      if (retryCount < 0) throw NEGATIVE_RETRY_COUNT;
    } else if (args.is(at, 'force')) isForced = true;
    else throw new CommandError(`ERR Unrecognized XNACK option '${whole(args.bytes(at))}'`);
  }
  if (idRange === undefined) throw NO_IDS;
  return { ids: readIds(args, ...idRange), isForced, retryCount };
}

function release(call: Call, blocking: Blocking): void {
  const { db, args, reply } = call;
  const { stream, group } = requireBoth(args, editWithGroups(db, args.bytes(1))?.stream);
  const recount = MODES.get(args.word(3));
  if (recount === undefined) throw BAD_MODE;
  const { ids, isForced, retryCount } = readOptions(args);
  let count = 0;
  for (const id of ids) {
    const pending = group.findPending(id);
    if (pending === undefined && !(isForced && stream.entries.find(id) !== undefined)) continue;
    group.assign(id, undefined, 0, retryCount ?? recount(pending?.deliveryCount ?? 0));
    count++;
  }
  countQuietly(call, count);
  if (count > 0 && group.isClaimedByIdleness) blocking.signal(db, args.bytes(1));
  reply.integer(count);
}

export const releasingCommand = (blocking: Blocking): Declaration => ({
  name: 'xnack',
  arity: -7,
  flags: Flag.Write | Flag.Fast,
  keys: firstKey('RW', 'update'),
  since: '8.8.0',
  syntax: 'key group <SILENT | FAIL | FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]',
  summary: 'Takes pending entries from their consumers, so that any other can claim them at once.',
  run: (call) => release(call, blocking),
});
