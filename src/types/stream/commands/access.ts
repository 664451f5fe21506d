/** How the stream commands reach streams and groups, and report changes to groups. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { CommandError, echoed } from '../../../core/command/errors.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { EventClass } from '../../../core/keyspace/event-class.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import type { Group } from '../group.ts';
import type { Stream } from '../stream.ts';
import { StreamValue } from '../stream-value.ts';

/** For a stream's groups and producers, and for a group's consumers. It keeps them well within what a Map can hold. */
const MAX_NAMES = 8_000_000;
const TOO_MANY_NAMES = new CommandError(
  `ERR a stream can have ${MAX_NAMES} groups or producers, and a group as many consumers`,
);

/** Call before anything that may add a group or a consumer of this name. */
export function requireRoom(byName: Pick<ReadonlySet<string>, 'size' | 'has'>, name: string): void {
  if (byName.size >= MAX_NAMES && !byName.has(name)) throw TOO_MANY_NAMES;
}

export function readStream(db: Database, key: Slice): Stream | undefined {
  return db.read(key, StreamValue)?.stream;
}

/** Comes before a command opens a stream for the sake of its groups, which are dear to make from a descriptor. */
function keepAwake(db: Database, key: Slice, record = db.inspect(key)): void {
  if (record?.type === StreamValue.type) db.context.awakeKeys.add(db.data, key, record);
}

/** For a command that reads groups. */
export function readWithGroups(db: Database, key: Slice): Stream | undefined {
  keepAwake(db, key);
  return readStream(db, key);
}

/** For a command that changes groups. */
export function editWithGroups(db: Database, key: Slice): StreamValue | undefined {
  return editFound(db, key, db.findForWrite(key));
}

/** For a command that changes a group, but counts as a read of the key: as a hit or a miss. */
export function consumeValue(db: Database, key: Slice): StreamValue | undefined {
  return editFound(db, key, db.find(key));
}

function editFound(db: Database, key: Slice, record: KeyRecord | undefined): StreamValue | undefined {
  if (record === undefined) return undefined;
  keepAwake(db, key, record);
  return db.editFound(key, record, StreamValue);
}

export function consumeStream(db: Database, key: Slice): Stream | undefined {
  return consumeValue(db, key)?.stream;
}

/** Counts changes that leave the entries as they are. As in Redis, WATCH and client tracking do not hear of those. */
export function countQuietly({ db }: Call, changeCount: number): void {
  db.context.changeCount += changeCount;
}

export function announceQuietly(call: Call, key: Slice, event: string): void {
  countQuietly(call, 1);
  call.db.notify(EventClass.Stream, event, key);
}

export function whole(name: Slice): string {
  return echoed(name, name.length);
}

export function noKeyOrGroup(key: Slice, groupName: Slice, context = ''): CommandError {
  return new CommandError(`NOGROUP No such key '${whole(key)}' or consumer group '${whole(groupName)}'${context}`);
}

/** The group of a subcommand whose arguments start with a key and a group's name. */
export function requireGroup({ args }: Call, stream: Stream): Group {
  const group = stream.groups.get(args.text(3));
  if (group !== undefined) return group;
  throw new CommandError(
    `NOGROUP No such consumer group '${whole(args.bytes(3))}' for key name '${whole(args.bytes(2))}'`,
  );
}
