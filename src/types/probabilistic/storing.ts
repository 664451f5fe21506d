/** What the stored forms of the probabilistic types share. */

import type { Slice } from '../../bytes/slice.ts';
import { PAGE_BYTES, PagedBlock } from '../../core/keyspace/paged-block.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import { type ModuleId, ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { MAX_SKETCH_BYTES, type Sketch, type Table } from './sketch.ts';

/** Writes a value's items at once, but leaves its tables to a capture if it is given `pieces`. */
export class SketchWriter extends ModuleWriter {
  private readonly tables: Table[] = [];

  constructor(
    private readonly sketch: Sketch,
    id: ModuleId,
    private readonly output: RdbOutput,
    private readonly pieces: Pieces | undefined,
  ) {
    super(output, id);
  }

  /** Tables must come in the order in which they lie. */
  table(table: Table): void {
    const { pieces, tables } = this;
    if (pieces === undefined) {
      this.string(this.sketch.bytesOf(table));
      return;
    }
    this.beginString(table.length);
    pieces.moveTo(placeOf(tables.length, Math.floor((table.at + table.length - 1) / PAGE_BYTES)) + 1);
    tables.push(table);
  }

  finish(): Capture | undefined {
    const { sketch, pieces, tables, output } = this;
    this.end();
    if (pieces === undefined) return undefined;
    return PagedBlock.of(sketch.record).capture(0, sketch.length, (bytes, page) => {
      const pageAt = page * PAGE_BYTES;
      for (const [index, { at, length }] of tables.entries()) {
        const [from, to] = [Math.max(at - pageAt, 0), Math.min(at + length - pageAt, bytes.length)];
        if (from >= to) continue;
        pieces.moveTo(placeOf(index, page));
        output.raw(bytes.sub(from, to));
      }
    });
  }
}

/** Two tables may share a page, and one place between them is kept for the items that part them. */
function placeOf(tableIndex: number, page: number): number {
  return 1 + 2 * tableIndex + page;
}

export class SketchReader extends ModuleReader {
  /** `versions` are the encodings that the caller can read. */
  constructor(
    load: ValueLoad,
    private readonly what: string,
    versions: readonly number[],
  ) {
    super(load.reader);
    if (!versions.includes(load.moduleVersion))
      load.reader.lack(`it is ${what} in encoding ${load.moduleVersion}, which this server lacks`);
  }

  require(isSound: boolean): void {
    if (!isSound) this.reader.fail(`it is ${this.what} whose parts do not agree`);
  }

  number(min = 0, max = Number.MAX_SAFE_INTEGER): number {
    const value = Number(this.integer());
    this.require(value >= min && value <= max);
    return value;
  }

  table(length: number): Slice {
    this.requireRoom(length);
    const bytes = this.string();
    this.require(bytes.length === length);
    return bytes;
  }

  requireRoom(length: number): void {
    if (length > MAX_SKETCH_BYTES) this.reader.fail(`it is ${this.what} of more than ${MAX_SKETCH_BYTES} bytes`);
  }
}
