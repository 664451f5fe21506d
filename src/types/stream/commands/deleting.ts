/** XDELEX and XACKDEL, which delete entries with regard to the groups and answer for each id. */

import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { type Declaration, Flag } from '../../../core/command/command.ts';
import { CommandError, SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { INT64_MAX } from '../../../numbers/int64.ts';
import type { Group } from '../group.ts';
import type { StreamId } from '../stream-id.ts';
import { StreamValue } from '../stream-value.ts';
import { countQuietly, editWithGroups } from './access.ts';
import { readIds } from './ids.ts';
import { REFERENCES_SYNTAX, References, Removal, referencesNamed } from './removal.ts';

const BAD_ID_COUNT = new CommandError('ERR Number of IDs must be a positive integer');
const TOO_FEW_IDS = new CommandError('ERR The `numids` parameter must match the number of arguments');

enum Outcome {
  NotFound = -1,
  Deleted = 1,
  StillAwaited = 2,
}

function readRequest(args: Args, from: number): { references: References; idsAt: number; idCount: number } {
  let references: References | undefined;
  let idsAt = 0;
  let idCount = 0;
  for (let at = from; at < args.count; at++) {
    if (args.is(at, 'ids') && at + 1 < args.count) {
      idCount = args.integerBetween(++at, 1, INT64_MAX, BAD_ID_COUNT);
      idsAt = at + 1;
      at += idCount;
      if (at >= args.count) throw TOO_FEW_IDS;
    } else {
      const named = referencesNamed(args.bytes(at));
      if (named === undefined || references !== undefined) throw SYNTAX_ERROR;
      references = named;
    }
  }
  if (idCount === 0) throw SYNTAX_ERROR;
  return { references: references ?? References.Keep, idsAt, idCount };
}

function deleteOne(removal: Removal, id: StreamId, group: Group | undefined): Outcome {
  if (group !== undefined && !removal.acknowledge(group, id)) return Outcome.NotFound;
  if (!removal.permit(id)) return Outcome.StillAwaited;
  return removal.delete(id) || group !== undefined ? Outcome.Deleted : Outcome.NotFound;
}

function deleteEach(call: Call, isAcknowledging: boolean): void {
  const { db, args, reply } = call;
  const key = args.bytes(1);
  const value = isAcknowledging ? editWithGroups(db, key) : db.edit(key, StreamValue);
  const stream = value?.stream;
  const { references, idsAt, idCount } = readRequest(args, isAcknowledging ? 3 : 2);
  const group = isAcknowledging ? stream?.groups.get(args.text(2)) : undefined;
  if (value === undefined || stream === undefined || (isAcknowledging && group === undefined)) {
    reply.value(new Array(idCount).fill(Outcome.NotFound));
    return;
  }
  const lengthBefore = stream.length;
  const removal = new Removal(call, key, stream, references);
  const outcomes = readIds(args, idsAt, idsAt + idCount).map((id) => deleteOne(removal, id, group));
  reply.array(idCount);
  for (const outcome of outcomes) reply.integer(outcome);
  removal.propagateDeletions();
  countQuietly(call, removal.acknowledgedCount);
  value.edit.isIdle = removal.acknowledgedCount === 0 && stream.length === lengthBefore;
  value.edit.changed('xdel', lengthBefore - stream.length);
}

export const deletingCommands: Declaration[] = [
  {
    name: 'xdelex',
    arity: -5,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'delete'),
    since: '8.2.0',
    syntax: `key ${REFERENCES_SYNTAX} IDS numids id [id ...]`,
    summary: 'Removes entries by id, with a choice of what to do about groups that still refer to them.',
    run: (call) => deleteEach(call, false),
  },
  {
    name: 'xackdel',
    arity: -6,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'update', 'delete'),
    since: '8.2.0',
    syntax: `key group ${REFERENCES_SYNTAX} IDS numids id [id ...]`,
    summary: 'Acknowledges pending entries for a group, and removes them from the stream.',
    run: (call) => deleteEach(call, true),
  },
];
