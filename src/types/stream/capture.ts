/**
 * How a stream is read as of one moment; see Capture. Each node, consumer and pending entry bears the serial number of
 * the latest capture that has had it or that it was born under, so none is handed over twice, and no new one at all.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { IdMap } from './id-map.ts';
import type { Idempotence } from './producers.ts';
import { StreamId } from './stream-id.ts';

export interface StreamCounters {
  readonly length: number;
  readonly nodeCount: number;
  /** Of the first entry, or 0-0. */
  readonly firstId: StreamId;
  /** The greatest id ever added, or set. */
  readonly lastId: StreamId;
  readonly maxDeletedId: StreamId;
  readonly entriesAdded: Int64;
  readonly idempotence: Idempotence;
}

export interface GroupState {
  readonly name: string;
  readonly lastId: StreamId;
  /** How many entries were ever added up to `lastId`, or UNKNOWN. */
  readonly entriesRead: Int64;
}

export interface ConsumerState {
  readonly name: string;
  readonly seenMs: number;
  /** When it was last given an entry, or NEVER. */
  readonly activeMs: number;
}

/** A copy of one record of a pending list. */
export interface PendingEntry {
  readonly id: StreamId;
  /** Whether XNACK has left it to no consumer. Its consumer's name is then empty, and its time 0. */
  readonly isReleased: boolean;
  readonly consumerName: string;
  readonly deliveredMs: number;
  readonly deliveryCount: Int64;
  /** Rises with each delivery or release in the group. */
  readonly turn: number;
}

export const UNKNOWN = -1;
export const NEVER = -1;

/**
 * The counters and the groups come at the start. The rest comes in order of ids, unless the stream changes meanwhile;
 * then it may come in any order. Names are latin1. Slices and states are valid only during the call.
 */
export interface StreamVisitor {
  counters(counters: StreamCounters): void;
  group(group: GroupState): void;
  node(masterId: StreamId, listpack: Slice): void;
  consumer(groupName: string, consumer: ConsumerState): void;
  pending(groupName: string, entry: PendingEntry): void;
}

/** What the parts of one stream know of its capture. */
export class CaptureState {
  serial = 0;
  /** False only if no group has a released entry, which spares a look at each of them for the stored form. */
  hasReleased = false;
  visitor: StreamVisitor | undefined = undefined;

  /** The visitor, if it has yet to see the record under the map's cursor, which is then stamped. */
  claim(map: IdMap, stampOffset: number): StreamVisitor | undefined {
    if (this.visitor === undefined || map.getWord(stampOffset) === this.serial) return undefined;
    map.setWord(stampOffset, this.serial);
    return this.visitor;
  }
}

/** Puts the cursor on each record up to the map's present last one, `batchSize` a step. It may change between steps. */
export function* walkRecords(map: IdMap, batchSize: number, visit: () => void): Generator<void> {
  const lastId = map.last() ? map.id : StreamId.MIN;
  for (
    let from: StreamId | undefined = StreamId.MIN;
    from !== undefined && !from.isAfter(lastId) && map.seekAtLeast(from);
  ) {
    let left = batchSize;
    do {
      visit();
      from = map.id.next();
    } while (--left > 0 && map.next());
    yield;
  }
}
