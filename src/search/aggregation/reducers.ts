/** What REDUCE can make of the rows of a group. Rows that lack the property, or hold no number where one is needed, are left out. */
import { CommandError } from '../../core/command/errors.ts';
import { badArguments, Fault } from '../arguments.ts';
import { compareValues, isList, toNumber, type Value } from '../expressions/values.ts';
import { OBJECT_BYTES, sizeOf } from './allowance.ts';
import { collect } from './collect.ts';
import { DistinctEstimate, REGISTER_COUNT } from './distinct-estimate.ts';
import { identityOf } from './identity.ts';
import type { ReducerArguments } from './reducer-arguments.ts';
import type { Read, Row } from './row.ts';

export interface Accumulator {
  add(row: Row): void;
  result(): Value;
}

/** Starts on a new group. */
export type Reducer = () => Accumulator;

const MAX_SAMPLE_SIZE = 1000;
const NUMBER_BYTES = 16;

/** Shows `visit` a row's value of a property or, for a list, each element. */
function eachValue(read: Read, visit: (value: Value) => void): Accumulator['add'] {
  return (row) => {
    const value = read(row);
    if (isList(value)) for (const element of value) visit(element);
    else if (value !== undefined && value !== null) visit(value);
  };
}

function eachNumber(read: Read, visit: (number: number) => void): Accumulator['add'] {
  return eachValue(read, (value) => {
    const number = toNumber(value);
    if (number !== undefined) visit(number);
  });
}

function count(input: ReducerArguments): Reducer {
  if (!input.isDone) throw new CommandError('Count accepts 0 values only');
  return () => {
    let rowCount = 0;
    return { add: () => rowCount++, result: () => rowCount };
  };
}

function folding(
  first: number,
  fold: (a: number, b: number) => number,
  end = (total: number, _count: number) => total,
) {
  return (input: ReducerArguments): Reducer => {
    const read = input.property();
    return () => {
      let total = first;
      let numberCount = 0;
      const add = eachNumber(read, (number) => {
        total = fold(total, number);
        numberCount++;
      });
      return { add, result: () => end(total, numberCount) };
    };
  };
}

/** Of a sample, by Welford's method, which loses no digits to a large mean. */
function standardDeviation(input: ReducerArguments): Reducer {
  const read = input.property();
  return () => {
    let [numberCount, mean, squares] = [0, 0, 0];
    const add = eachNumber(read, (number) => {
      const deviation = number - mean;
      mean += deviation / ++numberCount;
      squares += deviation * (number - mean);
    });
    return { add, result: () => (numberCount > 1 ? Math.sqrt(squares / (numberCount - 1)) : 0) };
  };
}

/** Exact, by nearest rank. So the third argument, with which Redis trades accuracy for memory, changes nothing. */
function quantile(input: ReducerArguments): Reducer {
  const read = input.property();
  const share = input.number(input.name);
  if (!(share >= 0 && share <= 1)) throw new CommandError('Percentage must be between 0.0 and 1.0');
  if (!input.isDone) input.integer(new CommandError('Invalid resolution'), 1, MAX_SAMPLE_SIZE);
  return () => {
    const numbers: number[] = [];
    const add = eachNumber(read, (number) => {
      input.allowance.keep(NUMBER_BYTES);
      numbers.push(number);
    });
    const result = () =>
      Float64Array.from(numbers).sort()[Math.max(Math.ceil(share * numbers.length) - 1, 0)] ?? Number.NaN;
    return { add, result };
  };
}

function distinct(end: (values: Map<unknown, Value>) => Value) {
  return (input: ReducerArguments): Reducer => {
    const read = input.property();
    return () => {
      const values = new Map<unknown, Value>();
      input.allowance.keep(3 * OBJECT_BYTES);
      const add = eachValue(read, (value) => {
        const { size } = values;
        if (values.set(identityOf(value), value).size > size) input.allowance.keep(OBJECT_BYTES + sizeOf(value));
      });
      return { add, result: () => end(values) };
    };
  };
}

function estimatedDistinct(input: ReducerArguments): Reducer {
  const read = input.property();
  return () => {
    const estimate = new DistinctEstimate();
    input.allowance.keep(REGISTER_COUNT + 3 * OBJECT_BYTES);
    return { add: eachValue(read, (value) => estimate.add(value)), result: () => estimate.count };
  };
}

/** With BY, a row that has no value to go by loses to any that has. */
function firstValue(input: ReducerArguments): Reducer {
  const read = input.property();
  const readRank = input.accept('by') ? input.property() : () => null;
  const sign = input.accept('asc') || !input.accept('desc') ? 1 : -1;
  return () => {
    let value: Value | undefined;
    let bestRank: Value = null;
    return {
      add(row) {
        const rank = readRank(row) ?? null;
        const isBetter = rank !== null && (bestRank === null || sign * compareValues(rank, bestRank) < 0);
        if (value !== undefined && !isBetter) return;
        const formerBytes = sizeOf(value) + sizeOf(bestRank);
        value = read(row) ?? null;
        bestRank = rank;
        input.allowance.keep(sizeOf(value) + sizeOf(rank) - formerBytes);
      },
      result: () => value ?? null,
    };
  };
}

/** Reservoir sampling: the nth value takes the place of an earlier one with a chance of size in n. */
function randomSample(input: ReducerArguments): Reducer {
  const read = input.property();
  const size = input.count('<sample size>');
  if (size > MAX_SAMPLE_SIZE) throw new CommandError('Sample size too large');
  return () => {
    const sample: Value[] = [];
    let seenCount = 0;
    const add = eachValue(read, (value) => {
      const place = ++seenCount <= size ? sample.length : input.random.below(seenCount);
      if (place === sample.length && place < size) input.allowance.keep(sizeOf(value));
      if (place < size) sample[place] = value;
    });
    return { add, result: () => sample };
  };
}

const plus = (a: number, b: number) => a + b;

const REDUCERS = new Map<string, (input: ReducerArguments) => Reducer>(
  Object.entries({
    count,
    count_distinct: distinct((values) => values.size),
    count_distinctish: estimatedDistinct,
    sum: folding(0, plus),
    avg: folding(0, plus, (total, numberCount) => total / numberCount),
    min: folding(Number.POSITIVE_INFINITY, Math.min),
    max: folding(Number.NEGATIVE_INFINITY, Math.max),
    stddev: standardDeviation,
    quantile,
    tolist: distinct((values) => [...values.values()]),
    first_value: firstValue,
    random_sample: randomSample,
    collect,
  }),
);

export function reducerFor(input: ReducerArguments): Reducer {
  const make = REDUCERS.get(input.name.toLowerCase());
  if (make === undefined) throw new CommandError(`No such reducer: ${input.name}`);
  const reducer = make(input);
  if (!input.isDone) throw badArguments(input.name, Fault.Unknown);
  return reducer;
}
