import type { Source } from '../documents/source.ts';
import { ListColumn } from '../storage/list-column.ts';
import { NumberTree } from '../storage/number-tree.ts';
import type { Space } from '../storage/space.ts';
import type { FieldIndex } from './field-index.ts';

/** The numbers of a field, both by document and in order. Places are numbers too: their geohashes. */
export class NumberIndex implements FieldIndex<number[]> {
  readonly values: ListColumn;
  readonly tree: NumberTree;

  constructor(
    space: Space,
    readonly read: (source: Source) => number[] | undefined,
  ) {
    this.values = new ListColumn(space);
    this.tree = new NumberTree(space);
  }

  set(id: number, given: readonly number[] = []): void {
    const { values, tree } = this;
    const numbers = given.length > 1 ? [...new Set(given)] : given;
    if (values.equals(id, numbers)) return;
    for (const number of values.get(id)) tree.remove(number, id);
    for (const number of numbers) tree.add(number, id);
    values.set(id, numbers);
  }
}
