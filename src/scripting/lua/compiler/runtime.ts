import { all, callable, defer, enter, first, stack } from '../calls.ts';
import { resumable } from '../coroutines.ts';
import { unwind } from '../errors.ts';
import { hashString } from '../hashing.ts';
import { Iteration } from '../iterators.ts';
import { meter, poll } from '../meter.ts';
import {
  areEqual,
  arithmetic,
  assign,
  assignField,
  concatenate,
  index,
  indexField,
  isLess,
  isLessOrEqual,
  lengthOf,
  loopNumber,
  power,
} from '../operators.ts';
import { Table } from '../table.ts';
import { NOTHING, type Value } from '../values.ts';

function argumentTable(values: readonly Value[]): Table {
  const table = Table.ofList(values);
  table.set('n', values.length);
  return table;
}

/** All that generated code refers to, besides its chunk's `environment`, `globals`, `constants` and `sites`. */
export const runtime = {
  ...{ stack, enter, callable, first, all, defer, resumable, unwind, argumentTable, NOTHING, isArray: Array.isArray },
  ...{ Table, index, indexField, assign, assignField, lengthOf, Iteration, hashString },
  ...{ arithmetic, power, floor: Math.floor, concatenate, areEqual, isLess, isLessOrEqual },
  ...{ meter, poll, loopNumber },
};
