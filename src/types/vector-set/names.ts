/**
 * The names of a vector set's elements.
 *
 *     entry:  name │ the id of its node: 4 bytes
 */
import type { Ref } from '../../core/memory/ref.ts';
import { payloadOffsetOf } from '../../core/structures/entry.ts';
import type { NodeId } from '../../core/structures/hnsw/nodes.ts';
import { SortedEntries } from '../../core/structures/sorted-entries.ts';

export const ID_BYTES = 4;

export class Names extends SortedEntries {
  idOf(entry: Ref): NodeId {
    return this.arena.regionOf(entry).view.getInt32(payloadOffsetOf(this.arena, entry), true);
  }

  setId(entry: Ref, id: NodeId): void {
    this.arena.regionOf(entry).view.setInt32(payloadOffsetOf(this.arena, entry), id, true);
  }
}
