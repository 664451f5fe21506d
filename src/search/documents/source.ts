import type { Slice } from '../../bytes/slice.ts';
import type { Reply } from '../../core/command/reply.ts';
import type { Expanded } from '../expressions/values.ts';
import type { Field } from '../schema/definition.ts';
import type { Selector } from './selector.ts';

/** A value as a query gives it back. Strings are latin1. */
export type Loaded = string | number | null | Expanded;

/** How the matches of a JSON path are given: the first alone, all as the text of an array, or all as RESP3 values. */
export type Format = 'first' | 'text' | 'expanded';

/** What a document must know of its index. */
export interface Schema {
  fieldNamed(name: string): Field | undefined;
  /** Whether this field of a hash holds its language, score or payload, and so is no part of its content. */
  isHidden(name: string): boolean;
  readonly hidesAny: boolean;
}

/**
 * The value of a key, as an index reads it. It is valid until the key changes or the command ends.
 *
 * The first three give undefined for a field that is missing, and throw a CommandError for one of the wrong kind.
 */
export interface Source {
  textsOf(field: Field): Slice[] | undefined;
  numbersOf(field: Field): number[] | undefined;
  /** As the blobs that a query would give. */
  vectorsOf(field: Field): Slice[] | undefined;
  has(field: Field): boolean;
  /** The text of a language, a score or a payload. */
  scalarAt(selector: Selector): Slice | undefined;
  /** `identifier` is the name of a field of the index, or else of the hash, or a JSON path. */
  load(identifier: string, format: Format): Loaded | undefined;
  loadAll(format: Format): [string, Loaded][];
  /** If `loadAll` would give its bytes just as they are: what writes them as a map, without making strings of them. */
  readonly verbatim?: ((reply: Reply) => void) | undefined;
}
