import { CommandError } from '../../core/common/command-error.ts';
import { compareValues, toNumber, type Value } from './values.ts';

export type Operator = (left: Value, right: Value) => number;

const NOT_A_NUMBER = new CommandError('Could not convert value to a number');

export function operand(value: Value): number {
  const number = toNumber(value);
  if (number === undefined) throw NOT_A_NUMBER;
  return number;
}

/** The string, if one side is a number and the other a string that spells none. */
function wordBesideNumber(a: Value, b: Value): string | undefined {
  const other = typeof a === 'number' ? b : typeof b === 'number' ? a : null;
  return typeof other === 'string' && toNumber(other) === undefined ? other : undefined;
}

function compare(a: Value, b: Value): number {
  const word = wordBesideNumber(a, b);
  if (word !== undefined) throw new CommandError(`Error converting string '${word.slice(0, 128)}' to number`);
  return compareValues(a, b);
}

export const power: Operator = (a, b) => operand(a) ** operand(b);

/** The operators that group from the left, from the loosest to the tightest. */
export const OPERATOR_LEVELS: readonly Readonly<Record<string, Operator>>[] = [
  {
    '==': (a, b) => Number(compareValues(a, b) === 0),
    '!=': (a, b) => Number(compareValues(a, b) !== 0),
  },
  {
    '<': (a, b) => Number(compare(a, b) < 0),
    '<=': (a, b) => Number(compare(a, b) <= 0),
    '>': (a, b) => Number(compare(a, b) > 0),
    '>=': (a, b) => Number(compare(a, b) >= 0),
  },
  {
    '+': (a, b) => operand(a) + operand(b),
    '-': (a, b) => operand(a) - operand(b),
  },
  {
    '*': (a, b) => operand(a) * operand(b),
    '/': (a, b) => operand(a) / operand(b),
    '%': (a, b) => operand(a) % operand(b),
  },
];
