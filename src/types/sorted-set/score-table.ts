/**
 * Members with scores, in no order: a hash table that owns its entries.
 *
 *     entry:  member │ score: 8 bytes
 */

import { Slice, UNHASHED } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { createEntry, hashedKeyOf, payloadOffsetOf } from '../../core/structures/entry.ts';
import { HashTable, type StructureContext } from '../../core/structures/hash-table.ts';
import type { Visit } from './members.ts';

const SCORE_BYTES = 8;

export class ScoreTable {
  readonly entries: HashTable;
  private readonly arena: Arena;
  private entryBytes: number;

  /** An empty one, or the one that a descriptor stands for. */
  constructor(context: StructureContext, descriptor?: DescriptorReader) {
    this.entries = descriptor ? HashTable.unpark(context, descriptor) : new HashTable(context);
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
    const at = payloadOffsetOf(this.arena, entry);
    return this.arena.regionOf(entry).view.getFloat64(at, true);
  }

  setScore(entry: Ref, score: number): void {
    const at = payloadOffsetOf(this.arena, entry);
    this.arena.regionOf(entry).view.setFloat64(at, score, true);
  }

  /** The member must be absent. */
  add(member: Slice, score: number): Ref {
    const entry = createEntry(this.arena, member, SCORE_BYTES);
    this.setScore(entry, score);
    try {
      this.entries.insert(member, entry);
    } catch (error) {
      this.arena.free(entry);
      throw error;
    }
    this.entryBytes += this.arena.capacityOf(entry);
    return entry;
  }

  /** Adds a member or, if it is there, gives it what `combine` makes of its old score and this one. */
  merge(member: Slice, score: number, combine: (old: number, score: number) => number): void {
    const entry = this.entries.find(member);
    if (entry === NULL) this.add(member, score);
    else this.setScore(entry, combine(this.scoreOf(entry), score));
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
}
