import { Slice } from '../../bytes/slice.ts';
import { BytesColumn } from './bytes-column.ts';
import { Column } from './column.ts';
import type { Space } from './space.ts';

const NUMBER_BYTES = 8;

/** A list of numbers for each id. Most lists have one, which is a plain cell. None is NaN. */
export class ListColumn {
  /** Whether any list has ever had more than one. */
  hasLongLists = false;
  private readonly firsts: Column;
  private readonly rests: BytesColumn;

  constructor(space: Space) {
    this.firsts = Column.ofDoubles(space);
    this.rests = new BytesColumn(space);
  }

  /** NaN if the list is empty. */
  firstOf(id: number): number {
    return this.firsts.get(id);
  }

  lengthOf(id: number): number {
    return Number.isNaN(this.firsts.get(id)) ? 0 : 1 + (this.rests.get(id)?.length ?? 0) / NUMBER_BYTES;
  }

  /** The list must be that long. */
  at(id: number, index: number): number {
    if (index === 0) return this.firsts.get(id);
    const { region, start } = this.rests.get(id) as Slice;
    return region.view.getFloat64(start + (index - 1) * NUMBER_BYTES, true);
  }

  /** Likewise. */
  setAt(id: number, index: number, value: number): void {
    if (index === 0) {
      this.firsts.set(id, value);
      return;
    }
    const { region, start } = this.rests.get(id) as Slice;
    region.view.setFloat64(start + (index - 1) * NUMBER_BYTES, value, true);
  }

  get(id: number): number[] {
    const values: number[] = [];
    for (let index = 0, length = this.lengthOf(id); index < length; index++) values.push(this.at(id, index));
    return values;
  }

  equals(id: number, values: readonly number[]): boolean {
    return this.lengthOf(id) === values.length && values.every((value, index) => this.at(id, index) === value);
  }

  set(id: number, values: readonly number[]): void {
    this.rests.set(id, values.length > 1 ? Slice.allocate((values.length - 1) * NUMBER_BYTES) : undefined);
    if (values.length > 1) this.hasLongLists = true;
    if (values.length === 0) this.firsts.clear(id);
    for (let index = 0; index < values.length; index++) this.setAt(id, index, values[index]);
  }
}
