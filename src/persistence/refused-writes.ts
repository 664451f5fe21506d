/**
 * A write that is refused memory half-way leaves what it had done so far, which no replay of the command would give.
 * So in its place the AOF and replicas are told what each of its keys holds now.
 *
 * That needs the keys to be sound, and a collection may not be: its write can be cut short between a member and its
 * score. The server then stops, as Redis does, before it can serve or save such a value. Its AOF is whole up to there.
 */
import type { Slice } from '../bytes/slice.ts';
import type { Call } from '../core/command/call.ts';
import { Flag, type Group } from '../core/command/command.ts';
import { Storage, ValueType } from '../core/keyspace/encoding.ts';
import type { KeyRecord } from '../core/keyspace/key-record.ts';
import type { OutOfMemory } from '../core/memory/ref.ts';
import { dumpValue } from './rdb/payload.ts';
import { isVacant } from './rdb/value-reader.ts';

/** Each of their writes is one step for each key. */
const STRING_GROUPS: readonly Group[] = ['string', 'bitmap', 'hyperloglog', 'bf'];

function stop({ command }: Call, cause: unknown): never {
  throw new Error(`Out of memory in the middle of '${command.name}', which can be neither finished nor undone`, {
    cause,
  });
}

/** A stream's node can be a large block, and with raised thresholds so can a listpack of pairs. Both grow in steps. */
function growsInSteps(record: KeyRecord | undefined): boolean {
  if (record?.type === ValueType.Stream) return true;
  return (
    record !== undefined &&
    record.storage !== Storage.Handle &&
    (record.type === ValueType.Hash || record.type === ValueType.SortedSet)
  );
}

function dumpOrStop(call: Call, record: KeyRecord): Slice {
  try {
    return dumpValue(record, true);
  } catch (cause) {
    return stop(call, cause);
  }
}

function restate(call: Call, key: Slice): void {
  const { db } = call;
  const record = db.inspect(key);
  if (record === undefined || isVacant(record)) {
    db.delete(key);
    call.propagate(['DEL', key]);
  } else if (call.isPropagating) {
    call.propagate(['RESTORE', key, record.expiry ?? 0, dumpOrStop(call, record), 'REPLACE', 'ABSTTL']);
  }
  db.announceWithoutEvent(key);
}

export function restateKeys(call: Call, hasAnnounced: boolean, error: OutOfMemory): void {
  const { command, args, db } = call;
  if (!(command.flags & Flag.Write)) return;
  const written = command.findKeys(args)?.filter(({ flags }) => !flags.includes('RO')) ?? [];
  const keys = written.map(({ index }) => args.bytes(index));
  const isSound = error.isOfLargeBlock && !keys.some((key) => growsInSteps(db.inspect(key)));
  if (!isSound && !STRING_GROUPS.includes(command.group)) stop(call, error);
  call.propagateNothing();
  for (const key of keys) {
    // A change to a string is announced at once. That spares a copy of a huge one that could not grow.
    if (hasAnnounced || db.inspect(key)?.type !== ValueType.String) restate(call, key);
  }
}
