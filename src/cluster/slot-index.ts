import { SLOT_COUNT, slotOf } from '../bytes/hash-slot.ts';
import type { Slice } from '../bytes/slice.ts';
import { SteadyMap } from '../core/common/steady-map.ts';
import type { DatasetIndex } from '../core/keyspace/dataset-index.ts';
import type { KeyRecord } from '../core/keyspace/key-record.ts';
import type { Ref, Relocate } from '../core/memory/ref.ts';
import { keyOf } from '../core/structures/entry.ts';
import { HashTable, type StructureContext } from '../core/structures/hash-table.ts';

/** One step of compaction takes small tables until they come to so many keys. */
const KEYS_PER_STEP = 2000;

const leaveAlone = (entry: Ref): Ref => entry;

/**
 * The records of a dataset by their cluster slot. It stands beside the main table, which owns them, so that look-ups,
 * SCAN, sampling and snapshots work as they do outside a cluster. The price is about 12 bytes a key.
 */
export class SlotIndex implements DatasetIndex {
  /** Only for slots that have keys. */
  private readonly tables = new SteadyMap<number, HashTable>();

  constructor(private readonly context: StructureContext) {}

  get sizeBytes(): number {
    return [...this.tables.values()].reduce((total, table) => total + table.sizeBytes, 0);
  }

  /** The slots that have keys. */
  get slots(): number[] {
    return [...this.tables.keys()];
  }

  countOf(slot: number): number {
    return this.tables.get(slot)?.size ?? 0;
  }

  /** Copies of up to `count` of a slot's keys. */
  keysOf(slot: number, count: number): Slice[] {
    const keys: Slice[] = [];
    this.tables.get(slot)?.scan(0, count, (record) => keys.push(keyOf(this.context.arena, record).copy()));
    return keys.slice(0, count);
  }

  added(key: Slice, record: KeyRecord): void {
    const slot = slotOf(key);
    const table = this.tables.get(slot) ?? new HashTable(this.context);
    table.insert(key, record.ref);
    if (table.size === 1) this.tables.set(slot, table);
  }

  moved(key: Slice, former: Ref, record: KeyRecord): void {
    this.tables.get(slotOf(key))?.replace(key, former, record.ref);
  }

  removed(key: Slice): void {
    const slot = slotOf(key);
    const table = this.tables.get(slot);
    table?.remove(key);
    if (table?.size === 0) this.tables.delete(slot);
  }

  /** One step in moving the tables' own blocks. The cursor holds a slot, and above it the cursor of that slot's table. */
  compact(cursor: number, relocate: Relocate): number {
    let inner = Math.floor(cursor / SLOT_COUNT);
    let slot = cursor % SLOT_COUNT;
    for (let left = KEYS_PER_STEP; left > 0 && slot < SLOT_COUNT; slot++) {
      inner = this.tables.get(slot)?.compact(inner, relocate, leaveAlone) ?? 0;
      if (inner !== 0) return inner * SLOT_COUNT + slot;
      left -= this.countOf(slot);
    }
    return slot % SLOT_COUNT;
  }

  /** Frees the tables in steps, and returns whether it is done. */
  release(effort: number): boolean {
    let left = effort;
    for (const [slot, table] of this.tables) {
      if (left <= 0) return false;
      left -= table.size;
      if (table.release(effort, leaveAlone)) this.tables.delete(slot);
    }
    return this.tables.size === 0;
  }
}
