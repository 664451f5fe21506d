/**
 * Members with scores, in no order: a hash table that owns its entries.
 *
 *     entry:  member │ score: 8 bytes
 */

import { Slice, UNHASHED } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { createEntry, hashedKeyOf, keyOf, payloadOffsetOf } from '../../core/structures/entry.ts';
import { HashTable, type StructureContext } from '../../core/structures/hash-table.ts';
import type { LeafRun } from '../../core/structures/tree-node.ts';
import type { Visit } from './members.ts';
import type { Ordering } from './ordering.ts';

const SCORE_BYTES = 8;
const copiedMember = new Slice();

export function scoreOfEntry(arena: Arena, entry: Ref): number {
  return arena.regionOf(entry).view.getFloat64(payloadOffsetOf(arena, entry), true);
}

export function setScoreOfEntry(arena: Arena, entry: Ref, score: number): void {
  arena.regionOf(entry).view.setFloat64(payloadOffsetOf(arena, entry), score, true);
}

export function createScoredEntry(arena: Arena, member: Slice, score: number): Ref {
  const entry = createEntry(arena, member, SCORE_BYTES);
  setScoreOfEntry(arena, entry, score);
  return entry;
}

export class ScoreTable {
  readonly entries: HashTable;
  private readonly arena: Arena;
  private entryBytes: number;

  /** An empty one, or the one that a descriptor stands for. */
  constructor(context: StructureContext, descriptor?: DescriptorReader) {
    this.entries = descriptor !== undefined ? HashTable.unpark(context, descriptor) : new HashTable(context);
    this.entryBytes = descriptor?.word() ?? 0;
    this.arena = context.arena;
  }

  park(out: DescriptorWriter): void {
    this.entries.park(out);
    out.word(this.entryBytes);
  }

  reuseFor(descriptor: DescriptorReader): void {
    this.entries.reuseFor(descriptor);
    this.entryBytes = descriptor.word();
  }

  get sizeBytes(): number {
    return this.entries.sizeBytes + this.entryBytes;
  }

  scoreOf(entry: Ref): number {
    return scoreOfEntry(this.arena, entry);
  }

  setScore(entry: Ref, score: number): void {
    setScoreOfEntry(this.arena, entry, score);
  }

  /** The member must be absent. */
  add(member: Slice, score: number): Ref {
    const entry = createScoredEntry(this.arena, member, score);
    this.adoptOrFree(member, entry);
    return entry;
  }

  /** Adds copies of another table's entries, whose members are absent here, and gives them to `ordering` too. */
  copyRun({ count, scores, entries }: LeafRun, ordering: Ordering): void {
    const { arena } = this;
    arena.touch(entries, count);
    for (let index = 0; index < count; index++) {
      const copy = arena.duplicate(entries[index] as Ref);
      this.adoptOrFree(keyOf(arena, entries[index] as Ref, copiedMember), copy);
      ordering.add(scores[index], copy);
    }
  }

  /** Takes over the entry of a member that is absent, unless it throws OutOfMemory. */
  adopt(member: Slice, entry: Ref): void {
    this.entries.insert(member, entry);
    this.entryBytes += this.arena.capacityOf(entry);
  }

  remove(member: Slice): void {
    const entry = this.entries.remove(member);
    if (entry !== NULL) this.free(entry);
  }

  /** Frees an entry that has been taken out of `entries`. */
  free(entry: Ref): void {
    this.entryBytes -= this.arena.capacityOf(entry);
    this.arena.free(entry);
  }

  release(effort: number): boolean {
    return this.entries.release(effort, (entry) => this.free(entry));
  }

  /** Adapts a visitor of members to the table's methods, which visit entries. */
  reading(visit: Visit): (entry: Ref, hash?: number) => void {
    const member = new Slice();
    return (entry, hash = UNHASHED) => visit(hashedKeyOf(this.arena, entry, hash, member), this.scoreOf(entry));
  }

  private adoptOrFree(member: Slice, entry: Ref): void {
    try {
      this.adopt(member, entry);
    } catch (error) {
      this.arena.free(entry);
      throw error;
    }
  }
}
