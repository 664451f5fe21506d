/**
 * A write that is refused memory half-way leaves what it had done so far, which no replay of the command would give.
 * So in its place the AOF and replicas are told what each of its keys holds now.
 *
 * That needs the keys to be sound, and a collection may not be: its write can be cut short between a member and its
 * score. The server then stops, as Redis does, before it can serve or save such a value. Its AOF is whole up to there.
 */
import type { Slice } from '../bytes/slice.ts';
import type { Call } from '../core/command/call.ts';
import { Flag } from '../core/command/command.ts';
import type { KeyRecord } from '../core/keyspace/key-record.ts';
import type { OutOfMemory } from '../core/memory/ref.ts';
import { dumpValue } from './rdb/payload.ts';

/** Each of their writes is one step for each key. */
const ATOMIC_GROUPS = ['string', 'bitmap', 'hyperloglog', 'bf', 'cf', 'cms', 'topk', 'tdigest'];

function stop({ command }: Call, cause: unknown): never {
  throw new Error(`Out of memory in the middle of '${command.name}', which can be neither finished nor undone`, {
    cause,
  });
}

function survivesRefusal(record: KeyRecord | undefined): boolean {
  return record === undefined || (record.definition.survivesRefusal?.(record) ?? false);
}

function dumpOrStop(call: Call, record: KeyRecord): Slice {
  try {
    return dumpValue(record, true);
  } catch (cause) {
    return stop(call, cause);
  }
}

function propagateCurrentValue(call: Call, key: Slice): void {
  const { db } = call;
  const record = db.inspect(key);
  if (record === undefined) {
    call.propagate(['DEL', key]);
  } else if (call.isPropagating) {
    call.propagate(['RESTORE', key, record.expiry ?? 0, dumpOrStop(call, record), 'REPLACE', 'ABSTTL']);
  }
  db.touch(key);
}

export function handleRefusedWrite(call: Call, hasAnnounced: boolean, error: OutOfMemory): void {
  const { command, args, db } = call;
  if (!(command.flags & Flag.Write)) return;
  const written = command.findKeys(args)?.filter(({ flags }) => !flags.includes('RO')) ?? [];
  const keys = written.map(({ index }) => args.bytes(index));
  const isAtomic = ATOMIC_GROUPS.includes(command.group);
  const isSound = isAtomic || (error.isOfLargeBlock && keys.every((key) => survivesRefusal(db.inspect(key))));
  if (!isSound) stop(call, error);
  call.propagateNothing();
  // This spares a copy of a huge string that could not grow.
  if (isAtomic && !hasAnnounced) return;
  for (const key of keys) propagateCurrentValue(call, key);
}
