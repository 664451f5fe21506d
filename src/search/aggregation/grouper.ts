import { isList, type Value } from '../expressions/values.ts';
import { type Allowance, OBJECT_BYTES, sizeOfAll } from './allowance.ts';
import { identityOf } from './identity.ts';
import type { Accumulator, Reducer } from './reducers.ts';
import { NO_DOCUMENT, type Read, Row } from './row.ts';
import { Stage } from './stages.ts';

/** A closure with its context is some three objects, and an accumulator has two. */
const ACCUMULATOR_BYTES = 4 * OBJECT_BYTES;
const LEVEL_BYTES = 4 * OBJECT_BYTES;

interface Group {
  readonly keys: readonly Value[];
  readonly accumulators: readonly Accumulator[];
}

/** By the value of one key: the level for the next key or, after the last, the group. */
type Level = Map<unknown, Level | Group>;

/** GROUPBY. The slots of the rows that it makes hold the keys, and then the results of the reducers. */
export class Grouper extends Stage {
  readonly name = 'Grouper';
  private readonly groups: Group[] = [];
  private readonly root: Level = new Map();
  /** The keys of the current row. */
  private readonly values: Value[] = [];

  constructor(
    private readonly keys: readonly Read[],
    private readonly reducers: readonly Reducer[],
    private readonly allowance: Allowance,
  ) {
    super();
  }

  protected take(row: Row): boolean {
    const { keys, values } = this;
    for (let at = 0; at < keys.length; at++) values[at] = keys[at](row) ?? null;
    if (values.some(isList)) this.spread(row, values);
    else this.add(row, values);
    return true;
  }

  override finish(): void {
    let age = 0;
    for (const { keys, accumulators } of this.groups) {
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
    let level = this.root;
    for (let at = 0; at < keys.length - 1; at++) {
      const identity = identityOf(keys[at]);
      level = (level.get(identity) as Level | undefined) ?? this.addLevel(level, identity);
    }
    const identity = identityOf(keys.at(-1) ?? null);
    const { accumulators } = (level.get(identity) as Group | undefined) ?? this.addGroup(level, identity, keys);
    this.allowance.spend(keys.length + accumulators.length);
    for (let at = 0; at < accumulators.length; at++) accumulators[at].add(row);
  }

  private addLevel(parent: Level, identity: unknown): Level {
    const level: Level = new Map();
    this.allowance.keep(LEVEL_BYTES);
    parent.set(identity, level);
    return level;
  }

  private addGroup(parent: Level, identity: unknown, keys: readonly Value[]): Group {
    this.allowance.keep(3 * OBJECT_BYTES + sizeOfAll(keys) + this.reducers.length * ACCUMULATOR_BYTES);
    const group = { keys: [...keys], accumulators: this.reducers.map((start) => start()) };
    parent.set(identity, group);
    this.groups.push(group);
    return group;
  }
}
