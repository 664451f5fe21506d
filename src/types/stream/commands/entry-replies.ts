import type { Reply } from '../../../core/command/reply.ts';
import type { Entry } from '../entries.ts';
import type { Stream } from '../stream.ts';
import type { StreamId } from '../stream-id.ts';

export const NO_LIMIT = Number.POSITIVE_INFINITY;

export function replyId(reply: Reply, id: StreamId): void {
  reply.bulk(id.toText());
}

/** The caller writes `extraCount` more elements. */
export function replyEntry(reply: Reply, entry: Entry, extraCount = 0): void {
  reply.array(2 + extraCount);
  replyId(reply, entry.id);
  reply.array(2 * entry.fieldCount);
  entry.readTexts(reply);
}

export interface Range {
  readonly start: StreamId;
  readonly end: StreamId;
  /** At least 1. */
  readonly count: number;
  readonly isReversed: boolean;
}

export function replyRange(reply: Reply, { entries }: Stream, { start, end, count, isReversed }: Range): void {
  const finish = reply.begin('array');
  let length = 0;
  let entry = isReversed ? entries.seekAtMost(end) : entries.seekAtLeast(start);
  while (entry !== undefined && !(isReversed ? entry.id.isBefore(start) : entry.id.isAfter(end))) {
    replyEntry(reply, entry);
    if (++length === count || reply.isAbandoned) break;
    entry = isReversed ? entries.previous() : entries.next();
  }
  finish(length);
}
