/** The iterators of `pairs` and `ipairs`. A compiled loop that finds one of them steps through the table by itself. */
import { intAt, tableAt } from './arguments.ts';
import { NOWHERE } from './table.ts';
import { type LuaFunction, NOTHING } from './values.ts';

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
