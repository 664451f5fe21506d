/** What a FILTER expression computes with, and its operators. Strings are latin1. True is 1, and false 0. */
import { Slice } from '../../../bytes/slice.ts';
import { parseLenientDouble } from '../../../numbers/double.ts';

export type FilterValue = number | string | null | readonly FilterValue[];

/** A longer string is never a number. */
const MAX_NUMBER_LENGTH = 255;
const NOT_A_NUMBER = /^[ \t-\r]*[+-]?nan$/i;

/** Whatever does not spell a number counts as 0. */
function toNumber(value: FilterValue): number {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string' || value.length > MAX_NUMBER_LENGTH) return 0;
  return parseLenientDouble(Slice.of(value)) ?? (NOT_A_NUMBER.test(value) ? Number.NaN : 0);
}

export function isTrue(value: FilterValue): boolean {
  return value !== 0 && value !== '' && value !== null;
}

function areEqual(a: FilterValue, b: FilterValue): boolean {
  if (a === null || b === null || (typeof a === 'string' && typeof b === 'string')) return a === b;
  return toNumber(a) === toNumber(b);
}

function isIn(part: FilterValue, whole: FilterValue): boolean {
  if (typeof whole === 'string') return typeof part === 'string' && whole.includes(part);
  return Array.isArray(whole) && whole.some((element) => areEqual(part, element));
}

/** As C's `pow`, which gives 1 in two cases where JavaScript gives NaN. */
function power(base: number, exponent: number): number {
  return base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY) ? 1 : base ** exponent;
}

export interface Operator {
  /** A higher one binds more tightly. */
  readonly precedence: number;
  readonly operandCount: 1 | 2;
  readonly groupsFromRight: boolean;
  /** One with a single operand gets it twice. */
  apply(a: FilterValue, b: FilterValue): number | boolean;
}

const binary = (precedence: number, apply: Operator['apply']): Operator => ({
  precedence,
  operandCount: 2,
  groupsFromRight: false,
  apply,
});

const OR = binary(0, (a, b) => isTrue(a) || isTrue(b));
const AND = binary(1, (a, b) => isTrue(a) && isTrue(b));
const NOT: Operator = { ...binary(6, (a) => !isTrue(a)), operandCount: 1 };

/** Each comes before any that its spelling starts with. */
export const OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ['or', OR],
  ['||', OR],
  ['and', AND],
  ['&&', AND],
  ['==', binary(2, areEqual)],
  ['!=', binary(2, (a, b) => !areEqual(a, b))],
  ['<=', binary(2, (a, b) => toNumber(a) <= toNumber(b))],
  ['>=', binary(2, (a, b) => toNumber(a) >= toNumber(b))],
  ['<', binary(2, (a, b) => toNumber(a) < toNumber(b))],
  ['>', binary(2, (a, b) => toNumber(a) > toNumber(b))],
  ['in', binary(2, isIn)],
  ['+', binary(3, (a, b) => toNumber(a) + toNumber(b))],
  ['-', binary(3, (a, b) => toNumber(a) - toNumber(b))],
  ['**', { ...binary(5, (a, b) => power(toNumber(a), toNumber(b))), groupsFromRight: true }],
  ['*', binary(4, (a, b) => toNumber(a) * toNumber(b))],
  ['/', binary(4, (a, b) => toNumber(a) / toNumber(b))],
  ['%', binary(4, (a, b) => toNumber(a) % toNumber(b))],
  ['not', NOT],
  ['!', NOT],
]);
