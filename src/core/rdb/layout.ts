/**
 * The outline of a stored value, as plain data. With it, a thread that knows no type can find where the value ends, and
 * which of its strings are worth decoding ahead of the load.
 */
import type { RdbType } from './format.ts';
import type { RowRules } from './listpack-check.ts';

export type Part =
  | { readonly kind: 'lengths'; readonly count: number }
  | { readonly kind: 'raw'; readonly sizeBytes: number }
  | { readonly kind: 'string' | 'brief string' | 'module items' }
  | { readonly kind: 'listpack'; readonly rules: RowRules }
  | { readonly kind: 'each'; readonly layout: Layout };

export type Layout = readonly Part[];
export type Layouts = Partial<Record<RdbType, Layout>>;

export const STRING: Part = { kind: 'string' };
/** One that is read with `RdbReader.briefString`. */
export const BRIEF_STRING: Part = { kind: 'brief string' };

export const lengths = (count: number): Part => ({ kind: 'lengths', count });
export const raw = (sizeBytes: number): Part => ({ kind: 'raw', sizeBytes });
/** One that is read with `RdbReader.usualRows`. */
export const listpack = (rules: RowRules): Part => ({ kind: 'listpack', rules });
/** A count, and then these parts so many times. */
export const each = (...layout: Layout): Part => ({ kind: 'each', layout });
