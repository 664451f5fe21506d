import { Table } from '../table.ts';
import { freeze } from './library.ts';

/** A table is encoded as an array, even if empty, when its metatable has this field. */
export const ARRAY_MARK = '__is_cjson_array';
export const ARRAY_METATABLE = freeze(Table.ofFields({ [ARRAY_MARK]: true }));

/** However deep a script allows JSON to nest, it may not go deeper than this. */
export const MAX_JSON_DEPTH = 4000;

export const DEFAULT_JSON_SETTINGS = {
  /** Whether an array with too many holes becomes an object, rather than an error. */
  convertsSparseArrays: false,
  /** An array has too many holes if it is longer than `sparseSafe`, and so many times longer than it has items. */
  sparseRatio: 2,
  sparseSafe: 10,
  encodeMaxDepth: 1000,
  decodeMaxDepth: 1000,
  numberPrecision: 14,
  /** Has no effect, there being no buffer. */
  keepsBuffer: true,
  encodesInvalidNumbers: false as boolean | 'null',
  decodesInvalidNumbers: true,
  marksArrays: false,
};

export type JsonSettings = Readonly<typeof DEFAULT_JSON_SETTINGS>;
