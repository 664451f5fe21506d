/**
 * A write that is refused memory half-way leaves what it had done so far, which no replay of the command would give.
 * So in its place the AOF and replicas are told what each of its keys holds now.
 */
import type { Slice } from '../bytes/slice.ts';
import type { Call } from '../core/commands/call.ts';
import { Flag } from '../core/commands/command.ts';
import { ValueType } from '../core/values/encoding.ts';
import type { KeyRecord } from '../core/values/key-record.ts';
import { dumpValue } from './rdb/payload.ts';
import { isVacant } from './rdb/value-reader.ts';

/** If this fails too, the server must stop: its files are right up to this command, and would not be after it. */
function dumpOrStop(record: KeyRecord): Slice {
  try {
    return dumpValue(record, true);
  } catch (cause) {
    throw new Error('Out of memory in the middle of a write, with too little left to log what it did', { cause });
  }
}

function restate(call: Call, key: Slice): void {
  const { db } = call;
  const record = db.inspect(key);
  if (record === undefined || isVacant(record)) {
    db.delete(key);
    call.propagate(['DEL', key]);
  } else if (call.isPropagating) {
    call.propagate(['RESTORE', key, record.expiry ?? 0, dumpOrStop(record), 'REPLACE', 'ABSTTL']);
  }
  db.announceWithoutEvent(key);
}

export function restateKeys(call: Call, hasAnnounced: boolean): void {
  const { command, args, db } = call;
  if (!(command.flags & Flag.Write)) return;
  call.propagateNothing();
  for (const { index, flags } of command.findKeys(args) ?? []) {
    const key = args.bytes(index);
    // A string changes in one step. That spares a copy in the likeliest case, a huge one that could not grow.
    const isIntact = flags.includes('RO') || (!hasAnnounced && db.inspect(key)?.type === ValueType.String);
    if (!isIntact) restate(call, key);
  }
}
