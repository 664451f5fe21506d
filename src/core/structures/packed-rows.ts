/** What small sets and hashes share: a listpack whose elements come in rows of one width. */
import type { Random } from '../../numbers/random.ts';
import type { Listpack, Position } from './listpack.ts';
import { HEADER_BYTES } from './listpack-format.ts';

/** Whatever the directives allow, a listpack stays well within what its 32-bit header can state. */
const MAX_LISTPACK_BYTES = 2 ** 30;

export function hasRoom(listpack: Listpack, addedBytes: number): boolean {
  return listpack.sizeBytes + addedBytes <= MAX_LISTPACK_BYTES;
}

export function nextRow(listpack: Listpack, row: Position, width: number): Position {
  let position = row;
  for (let left = width; left > 0; left--) position = listpack.next(position);
  return position;
}

export function randomRow(listpack: Listpack, width: number, random: Random): Position {
  return listpack.seek(random.below(listpack.count / width) * width);
}

/** Neighbouring rows of a listpack, valid until it changes. */
export interface Rows {
  readonly listpack: Listpack;
  readonly width: number;
  /** Where the first of them starts or, if they are taken backward, where the last one ends. */
  readonly boundary: number;
  readonly count: number;
  readonly isBackward: boolean;
}

export function allRows(listpack: Listpack, width: number): Rows {
  return { listpack, width, boundary: HEADER_BYTES, count: listpack.count / width, isBackward: false };
}
