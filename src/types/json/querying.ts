/** For code outside this folder, such as a search index. It imports these, and `compilePath`, from `json.lazy.ts`. */

import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { JsonNode } from './node.ts';
import type { Path } from './path/path.ts';
import { select } from './path/selecting.ts';
import { printer } from './printing.ts';
import { Document } from './storage/document.ts';

/**
 * The values that a path selects in a record of JsonValue's type. They are valid until the document changes or the
 * command ends. Throws a CommandError if the path is too costly.
 */
export function selectValues(record: KeyRecord, path: Path): JsonNode[] {
  return select(new Document(record).root, path);
}

/** As `JSON.GET` gives the matches of a `$` path. */
export function toJsonArray(values: readonly JsonNode[]): Slice {
  return printer.begin().values(values).end().copy();
}
