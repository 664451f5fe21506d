/** How the commands open a document, read their arguments, and change what a path selects. */

import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Reply } from '../../../core/command/reply.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { Editor } from '../editor.ts';
import { JsonValue } from '../json-value.ts';
import { innerFirst } from '../locations.ts';
import type { JsonNode, JsonType, Location } from '../node.ts';
import { formatLocation, isLegacyPath } from '../path/path-parser.ts';
import { Document } from '../storage/document.ts';
import { ArrayKind } from '../text/number-arrays.ts';
import type { JsonText } from '../text/parser.ts';
import { JsonSyntaxError, parseJson } from '../text/parser.ts';

export const NO_SUCH_DOCUMENT = new CommandError("ERR could not perform this operation on a key that doesn't exist");
export const NO_SUCH_PATH = new CommandError('ERR Path does not exist');
export const NOT_AN_ARRAY = new CommandError('ERR Path does not exist or not an array');
export const NOT_AN_OBJECT = new CommandError('ERR Path does not exist or not an object');
export const ROOT_PATH = Slice.of('.');
const OTHER_TYPE = new CommandError('Existing key has wrong Redis type');
const NOT_AN_INDEX = new CommandError("Couldn't parse as integer");
const BAD_OBJECT = new CommandError('ERR bad object type');

export function expectedType(type: JsonType): CommandError {
  return new CommandError(`WRONGTYPE wrong type of path value - expected ${type}`);
}

/** Redis cannot clear an element of a packed array of numbers, nor merge into one. */
export function refusePacked({ parent }: JsonNode): void {
  if (parent?.isArray && parent.kind !== ArrayKind.Mixed) throw BAD_OBJECT;
}

export function checkJsonType(record: KeyRecord | undefined): KeyRecord | undefined {
  if (record && record.type !== JsonValue.type) throw OTHER_TYPE;
  return record;
}

/** Valid until the next look-up. */
export function readDocument(db: Database, key: Slice): Document | undefined {
  const record = checkJsonType(db.find(key));
  return record && new Document(record);
}

export function editDocument(db: Database, key: Slice): Editor | undefined {
  const record = checkJsonType(db.findForWrite(key));
  return record && new Editor(db.editFound(key, record, JsonValue).record);
}

export function editExisting({ db, args }: Call): Editor {
  const editor = editDocument(db, args.bytes(1));
  if (!editor) throw NO_SUCH_DOCUMENT;
  return editor;
}

/** Reports a change, with the command's name as its event. */
export function report({ record }: Editor, event: string): void {
  record.edit?.changed(event);
}

export function pathAt(args: Args, index: number): Slice {
  return index < args.count ? args.bytes(index) : ROOT_PATH;
}

export function indexAt(args: Args, index: number): number {
  return args.integer(index, NOT_AN_INDEX);
}

/** For the commands whose syntax errors begin with "ERR". */
export function parseOperand(text: Slice): JsonText {
  try {
    return parseJson(text);
  } catch (error) {
    throw error instanceof JsonSyntaxError ? new CommandError(`ERR ${error.message}`) : error;
  }
}

export interface Change<Result> {
  readonly event: string;
  /** Where the path is among the arguments, or would be. */
  readonly pathIndex: number;
  /** For a change that moves what lies inside a match. */
  readonly isInnerFirst?: boolean;
  /** For a match that an earlier change has taken away. By default it is passed over. */
  readonly ifGone?: CommandError;
  suits(node: JsonNode): boolean;
  /** Changes one value, or throws before it has. */
  apply(node: JsonNode): Result;
}

interface Results<Result> {
  /** By match. Undefined for one that did not suit. */
  readonly each: readonly (Result | undefined)[];
  /** That of the change which was made last. */
  readonly last: Result | undefined;
}

/**
 * Changes each of the matches that suits.
 *
 * As in Redis, the matches are chosen first, and an error at one leaves those before it changed. A replica would stop at
 * such an error, so it is sent the command once for each match that went well.
 */
export function changeEach<Result>(
  call: Call,
  editor: Editor,
  matches: readonly JsonNode[],
  change: Change<Result>,
): Results<Result> {
  if (matches.length === 1) {
    const result = change.suits(matches[0]) ? change.apply(matches[0]) : undefined;
    if (editor.isChanged) report(editor, change.event);
    return { each: [result], last: result };
  }
  const targets = matches.flatMap((node, index) => (change.suits(node) ? [{ location: node.location, index }] : []));
  if (change.isInnerFirst) targets.sort((a, b) => innerFirst(a.location, b.location));
  const results = new Array<Result | undefined>(matches.length).fill(undefined);
  const done: Location[] = [];
  let lastIndex = 0;
  try {
    for (const { location, index } of targets) {
      const node = editor.root.at(location);
      if (!node && change.ifGone) throw change.ifGone;
      if (!node) continue;
      results[index] = change.apply(node);
      lastIndex = index;
      done.push(location);
    }
  } catch (error) {
    if (editor.isChanged) call.propagateNothing();
    for (const location of call.isPropagating ? done : []) {
      const { args } = call;
      call.propagate([
        ...args.range(0, change.pathIndex),
        formatLocation(location),
        ...args.range(change.pathIndex + 1),
      ]);
    }
    throw error;
  } finally {
    if (editor.isChanged) report(editor, change.event);
  }
  return { each: results, last: results[lastIndex] };
}

/** Answers a `$` path with a result or a null for each match, and a legacy path with the last result. */
export function replyWithChanges<Result>(
  reply: Reply,
  path: Slice,
  { each, last }: Results<Result>,
  noneSuited: CommandError,
  write: (result: Result) => void,
): void {
  if (isLegacyPath(path)) {
    if (last === undefined) throw noneSuited;
    return void write(last);
  }
  reply.array(each.length);
  for (const result of each) {
    if (result === undefined) reply.null();
    else write(result);
  }
}
