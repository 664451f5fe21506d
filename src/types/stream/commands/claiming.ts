/** The CLAIM of XREADGROUP, which hands a consumer the entries that have lain idle before any new ones. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import type { PendingEntry } from '../capture.ts';
import type { Entry } from '../entries.ts';
import type { Group } from '../group.ts';
import type { Stream } from '../stream.ts';
import { replyEntry } from './entry-replies.ts';

/** Has the commands that wait for some keys run again at a time. Returns a function that cancels that. */
export type Alarm = (db: Database, keys: readonly Slice[], dueMs: number) => () => void;

/** An entry that has been deleted from the stream stays pending, and is passed over. */
function* claimOrderOf(stream: Stream, group: Group): Generator<PendingEntry> {
  for (const pending of group.pendingByIdleness()) if (stream.entries.find(pending.id) !== undefined) yield pending;
}

/** Up to `count` entries that were last delivered no later than a time. */
export function findIdle(stream: Stream, group: Group, latestMs: number, count: number): PendingEntry[] {
  const found: PendingEntry[] = [];
  for (const pending of claimOrderOf(stream, group)) {
    if (pending.deliveredMs > latestMs || found.push(pending) === count) break;
  }
  return found;
}

/** When the entry that has been idle longest was delivered. With none, it is infinity. */
export function earliestDeliveryMs(stream: Stream, group: Group): number {
  return claimOrderOf(stream, group).next().value?.deliveredMs ?? Number.POSITIVE_INFINITY;
}

export function replyClaimedEntry(reply: Reply, entry: Entry, idleMs: number, earlierDeliveryCount: Int64): void {
  replyEntry(reply, entry, 2);
  reply.integer(idleMs);
  reply.integer(earlierDeliveryCount);
}
