import type { Source } from '../documents/source.ts';

/**
 * One part of an index, such as the tags of a field. It remembers what it holds for each document, so that it can take
 * that out again, and do nothing for a write that has left it as it was.
 */
export interface FieldIndex<Values = unknown> {
  /** Changes nothing, and throws a CommandError if the document cannot be indexed. */
  read(source: Source): Values | undefined;
  /** With undefined, the document has nothing here any more. */
  set(id: number, values: Values | undefined): void;
}
