import { outOfMemory } from './lua/errors.ts';
import { spend } from './lua/meter.ts';
import { Table } from './lua/table.ts';
import type { Value } from './lua/values.ts';
import { MAX_REPLY_DEPTH } from './result-writer.ts';

const ITEM_BYTES = 16;
/** The fields that can become part of a reply. */
const FIELDS = ['err', 'ok', 'big_number', 'verbatim_string', 'map', 'set'];

/**
 * A reply that has begun cannot be taken back, and a few tables that hold each other can make one of any size. So a
 * result is gone through first, while the script can still be killed or refused.
 */
export class ResultSize {
  constructor(private roomBytes: number) {}

  /** Throws a fatal error when there is no room left. */
  add(value: Value, depth = 0): void {
    spend(1);
    this.roomBytes -= ITEM_BYTES + (typeof value === 'string' ? value.length : 0);
    if (this.roomBytes < 0) throw outOfMemory();
    if (value instanceof Table && depth < MAX_REPLY_DEPTH) this.addContents(value, depth + 1);
  }

  private addContents(table: Table, depth: number): void {
    for (let key = 1, item = table.get(key); item !== undefined; item = table.get(++key)) this.add(item, depth);
    if (table.hasFields) for (const name of FIELDS) this.addField(table.get(name), depth);
  }

  private addField(field: Value, depth: number): void {
    if (typeof field === 'string') this.add(field);
    if (!(field instanceof Table)) return;
    field.walk((key, value) => {
      this.add(key, depth);
      this.add(value, depth);
    });
  }
}
