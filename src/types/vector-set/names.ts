/**
 * The names of a vector set's elements.
 *
 *     entry:  name │ the id of its node: 4 bytes
 */
import type { Ref } from '../../core/memory/ref.ts';
import { payloadWordOf, setPayloadWord } from '../../core/structures/entry.ts';
import type { NodeId } from '../../core/structures/hnsw/nodes.ts';
import { SortedEntries } from '../../core/structures/sorted-entries.ts';

export const ID_BYTES = 4;

export class Names extends SortedEntries {
  idOf(entry: Ref): NodeId {
    return payloadWordOf(this.arena, entry);
  }

  setId(entry: Ref, id: NodeId): void {
    setPayloadWord(this.arena, entry, 0, id);
  }
}
