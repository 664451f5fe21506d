import { intAt, tableAt } from './arguments.ts';
import { all, callable } from './calls.ts';
import { spend } from './meter.ts';
import { NOWHERE, Table } from './table.ts';
import { type LuaFunction, NOTHING, type Value } from './values.ts';

export const nextEntry: LuaFunction = (...args) => {
  const table = tableAt(args, 1);
  const position = table.positionAfter(args[1]);
  return position === NOWHERE ? undefined : [table.keyAt(position), table.valueAt(position)];
};

export const nextItem: LuaFunction = (...args) => {
  const index = intAt(args, 2) + 1;
  const value = tableAt(args, 1).get(index);
  return value === undefined ? NOTHING : [index, value];
};

/** The state of a generic `for`. Given the iterator of `pairs` or `ipairs`, it steps through the table by itself. */
export class Iteration {
  value: Value = undefined;
  /** All that any other iterator has returned. */
  results = NOTHING;
  private position = NOWHERE;

  constructor(
    private readonly iterator: Value,
    private readonly state: Value,
    public key: Value,
  ) {}

  /** Returns false at the end. */
  advance(): boolean {
    const { iterator, state, key } = this;
    if (state instanceof Table) {
      if (iterator === nextItem && key === this.position + 1) return this.toNextItem(state);
      if (iterator === nextEntry) return this.toNextEntry(state);
    }
    return this.callIterator();
  }

  private toNextItem(table: Table): boolean {
    spend(1);
    this.key = ++this.position + 1;
    this.value = table.get(this.key);
    return this.value !== undefined;
  }

  private toNextEntry(table: Table): boolean {
    this.position = table.positionAfter(this.key, this.position);
    if (this.position === NOWHERE) return false;
    this.key = table.keyAt(this.position);
    this.value = table.valueAt(this.position);
    return true;
  }

  private callIterator(): boolean {
    spend(1);
    this.results = all(callable(this.iterator, false)(this.state, this.key));
    this.key = this.results[0];
    this.value = this.results[1];
    return this.key !== undefined;
  }
}
