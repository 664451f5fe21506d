/**
 * XREADGROUP CLAIM takes the released entries in order of release, and then the others, longest idle first. Most entries
 * are delivered once, in order of id, so the pending list has them in that order already. This has the rest, the strays.
 * It is a map whose payload is the entry's id, and whose own ids are made of
 *
 *     0 for a released entry, or else its time of delivery plus one: 8 bytes │ its turn: 4 │ a word of its id: 4
 *
 * The last word keeps two entries apart if the turns have wrapped around between them.
 */

import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { PendingEntry } from './capture.ts';
import { IdMap } from './id-map.ts';
import { STREAM_ID_BYTES, StreamId } from './stream-id.ts';

function placeOf({ id, isReleased, deliveredMs, turn }: PendingEntry): StreamId {
  const { msHigh, msLow } = StreamId.of(isReleased ? 0 : Math.max(deliveredMs, 0) + 1, 0);
  return new StreamId(msHigh, msLow, turn | 0, id.msLow ^ id.sequenceLow);
}

export function isClaimedBefore(entry: PendingEntry, other: PendingEntry): boolean {
  return placeOf(entry).isBefore(placeOf(other));
}

export class ClaimOrder {
  readonly ids: IdMap;

  constructor(account: ArenaAccount) {
    this.ids = new IdMap(account, STREAM_ID_BYTES);
  }

  add(entry: PendingEntry): void {
    const { ids } = this;
    ids.insert(placeOf(entry));
    ids.setWord(0, entry.id.msHigh);
    ids.setWord(4, entry.id.msLow);
    ids.setWord(8, entry.id.sequenceHigh);
    ids.setWord(12, entry.id.sequenceLow);
  }

  remove(entry: PendingEntry): void {
    if (this.ids.find(placeOf(entry))) this.ids.remove();
  }

  *[Symbol.iterator](): Generator<StreamId> {
    const { ids } = this;
    for (let isOn = ids.first(); isOn; isOn = ids.next()) {
      yield new StreamId(ids.getWord(0), ids.getWord(4), ids.getWord(8), ids.getWord(12));
    }
  }
}
