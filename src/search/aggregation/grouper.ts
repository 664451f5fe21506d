import { isList, type Value } from '../expressions/values.ts';
import { type Allowance, OBJECT_BYTES, sizeOfAll } from './allowance.ts';
import { identityOf, identityOfAll } from './identity.ts';
import type { Accumulator, Reducer } from './reducers.ts';
import { NO_DOCUMENT, type Read, Row } from './row.ts';
import { Stage } from './stages.ts';

/** A closure with its context is some three objects, and an accumulator has two. */
const ACCUMULATOR_BYTES = 4 * OBJECT_BYTES;

interface Group {
  readonly keys: readonly Value[];
  readonly accumulators: readonly Accumulator[];
}

/** GROUPBY. The slots of the rows that it makes hold the keys, and then the results of the reducers. */
export class Grouper extends Stage {
  readonly name = 'Grouper';
  private readonly groups = new Map<unknown, Group>();

  constructor(
    private readonly keys: readonly Read[],
    private readonly reducers: readonly Reducer[],
    private readonly allowance: Allowance,
  ) {
    super();
  }

  protected take(row: Row): boolean {
    const keys = this.keys.map((read) => read(row) ?? null);
    if (keys.some(isList)) this.spread(row, keys);
    else this.add(row, keys);
    return true;
  }

  override finish(): void {
    let age = 0;
    for (const { keys, accumulators } of this.groups.values()) {
      const row = new Row(NO_DOCUMENT, age++);
      row.slots.push(...keys, ...accumulators.map((accumulator) => accumulator.result()));
      this.allowance.spend(row.slots.length);
      if (!this.pass(row)) return;
    }
  }

  /** A row joins one group for each element of a list, and with several lists for each choice of an element from each. */
  private spread(row: Row, keys: readonly Value[]): void {
    const lists = keys.map((key) => (isList(key) ? key : [key]));
    const choices = lists.map(() => 0);
    for (let turning = 0; turning >= 0; ) {
      this.add(
        row,
        lists.map((list, at) => list[choices[at]] ?? null),
      );
      for (turning = lists.length - 1; turning >= 0 && ++choices[turning] >= lists[turning].length; )
        choices[turning--] = 0;
    }
  }

  private add(row: Row, keys: readonly Value[]): void {
    const identity = keys.length === 1 ? identityOf(keys[0]) : identityOfAll(keys);
    let group = this.groups.get(identity);
    if (group === undefined) {
      this.allowance.keep(3 * OBJECT_BYTES + 2 * sizeOfAll(keys) + this.reducers.length * ACCUMULATOR_BYTES);
      group = { keys, accumulators: this.reducers.map((start) => start()) };
      this.groups.set(identity, group);
    }
    this.allowance.spend(keys.length + group.accumulators.length);
    for (const accumulator of group.accumulators) accumulator.add(row);
  }
}
