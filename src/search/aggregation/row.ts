import { compareValues, type Value } from '../expressions/values.ts';

export const NO_DOCUMENT = -1;

/** A matching document or a group, on its way through the steps. */
export class Row {
  /** What the steps have worked out or looked up so far, each in a slot that `Properties` gave it. */
  readonly slots: (Value | undefined)[] = [];
  /** About the size of all that has been computed or fetched for it. */
  gatheredBytes = 0;

  /** `age` decides between rows that sort alike: the order in which documents were written, or groups were met. */
  constructor(
    readonly id: number,
    readonly age: number,
  ) {}
}

/** Gives undefined if the row lacks the property. */
export type Read = (row: Row) => Value | undefined;

/** A row with the values that it is sorted by. */
export interface Ranked {
  readonly row: Row;
  readonly keys: readonly (Value | undefined)[];
}

/** A row that lacks a key comes last, in either direction. */
export function rankingBy(areDescending: readonly boolean[]): (a: Ranked, b: Ranked) => number {
  const signs = areDescending.map((isDescending) => (isDescending ? -1 : 1));
  return (a, b) => {
    for (let index = 0; index < signs.length; index++) {
      const first = a.keys[index];
      const second = b.keys[index];
      if (first === second) continue;
      if (first === undefined || second === undefined) return first === undefined ? 1 : -1;
      const order = compareValues(first, second);
      if (order !== 0) return order * signs[index];
    }
    return (a.row.age - b.row.age) * (signs.at(-1) ?? 1);
  };
}
