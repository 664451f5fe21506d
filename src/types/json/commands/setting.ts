/** JSON.SET, JSON.MSET and JSON.MERGE. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { SYNTAX_ERROR, wrongArgumentCount } from '../../../core/command/errors.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { Editor, fitsDepth } from '../editor.ts';
import { JsonValue } from '../json-value.ts';
import { outermost } from '../locations.ts';
import { JsonNode } from '../node.ts';
import type { Path } from '../path/path.ts';
import { compilePath } from '../path/path-parser.ts';
import { follow, select } from '../path/selecting.ts';
import { Document } from '../storage/document.ts';
import { ArrayKind } from '../text/number-arrays.ts';
import type { JsonText } from '../text/parser.ts';
import { parseJson } from '../text/parser.ts';
import { changeEach, checkJsonType, editDocument, refusePacked, report } from './access.ts';

const ONLY_AT_ROOT = new CommandError('ERR new objects must be created at the root');
const NOT_SINGLE = new CommandError('Err wrong static path');
const NO_SUCH_ELEMENT = new CommandError('ERR array index out of range');
const WRONG_TEXT_FORMAT = new CommandError('ERR wrong format');
const WRONG_WIDTH = new CommandError('ERR invalid FPHA type');
const FLOAT_KINDS = new Map([
  ['fp16', ArrayKind.Half],
  ['bf16', ArrayKind.Brain],
  ['fp32', ArrayKind.Single],
  ['fp64', ArrayKind.Double],
]);

interface SetOptions {
  condition?: 'nx' | 'xx';
  floatKind?: ArrayKind;
}

const NO_OPTIONS: SetOptions = {};

function readOptions({ args, command }: Call, allowed: readonly string[]): SetOptions {
  const options: SetOptions = {};
  for (let at = 4; at < args.count; at++) {
    const word = args.word(at);
    if (!allowed.includes(word)) throw SYNTAX_ERROR;
    if (word === 'nx' || word === 'xx') {
      if (options.condition) throw SYNTAX_ERROR;
      options.condition = word;
    } else if (++at === args.count) {
      throw wrongArgumentCount(command.name);
    } else if (word === 'fpha') {
      options.floatKind = FLOAT_KINDS.get(args.word(at));
      if (options.floatKind === undefined) throw WRONG_WIDTH;
    } else if (!args.is(at, 'json') && !args.is(at, 'string')) {
      throw WRONG_TEXT_FORMAT;
    }
  }
  return options;
}

function create(db: Database, key: Slice, path: Path, value: JsonText, event: string): void {
  if (path.steps.length > 0) throw ONLY_AT_ROOT;
  const editor = new Editor(db.create(key, JsonValue).record);
  editor.store(value);
  report(editor, event);
}

/** The object that lacks the member which a path ends in, if there is one. Throws if the path can add nothing. */
function findVacancy(root: JsonNode, { singleSteps }: Path): { object: JsonNode; name: Slice } | undefined {
  if (!singleSteps) throw NOT_SINGLE;
  if (follow(root, singleSteps)) return undefined;
  const name = singleSteps.at(-1) as number | Slice;
  if (typeof name === 'number') throw NO_SUCH_ELEMENT;
  const object = follow(root, singleSteps.slice(0, -1));
  return object?.isObject ? { object, name } : undefined;
}

function add(editor: Editor, path: Path, value: JsonText): void {
  const vacancy = findVacancy(editor.root, path);
  if (vacancy && fitsDepth(path.steps.length, value)) editor.addMember(vacancy.object, vacancy.name, value);
}

function replaceAll(editor: Editor, matches: readonly JsonNode[], value: JsonText): void {
  if (!matches.every((node) => fitsDepth(node.depth, value))) return;
  if (matches.length === 1) return void editor.set(matches[0], value);
  editor.checkGrowth(matches.length * value.bytes.length);
  for (const location of outermost(matches)) editor.set(editor.root.at(location) as JsonNode, value);
}

/** Returns whether it changed anything. */
function setAt(editor: Editor, path: Path, value: JsonText, event: string, { condition }: SetOptions): boolean {
  if (path.steps.length === 0) {
    if (condition !== 'nx') editor.store(value);
  } else {
    const matches = condition === 'nx' ? [] : select(editor.root, path);
    if (matches.length > 0) replaceAll(editor, matches, value);
    else if (condition !== 'xx') add(editor, path, value);
  }
  if (editor.isChanged) report(editor, event);
  return editor.isChanged;
}

export function jsonSet(call: Call): void {
  const { db, args, reply } = call;
  const options = args.count === 4 ? NO_OPTIONS : readOptions(call, ['nx', 'xx', 'format', 'fpha']);
  const editor = editDocument(db, args.bytes(1));
  const value = parseJson(args.bytes(3), options.floatKind);
  const path = compilePath(args.bytes(2));
  if (editor ? !setAt(editor, path, value, 'json.set', options) : options.condition === 'xx') return void reply.null();
  if (!editor) create(db, args.bytes(1), path, value, 'json.set');
  reply.ok();
}

/** All is checked against the documents as they were. A path that an earlier part then spoils is passed over. */
export function jsonSetMany({ db, args, reply }: Call): void {
  if (args.count % 3 !== 1) throw wrongArgumentCount('json.mset');
  const parts = Array.from({ length: (args.count - 1) / 3 }, (_, index) => {
    const [key, pathText, text] = args.range(1 + 3 * index, 4 + 3 * index);
    const record = checkJsonType(db.findForWrite(key));
    const path = compilePath(pathText);
    if (!record && path.steps.length > 0) throw ONLY_AT_ROOT;
    const root = record && new Document(record).root;
    if (root && select(root, path).length === 0) findVacancy(root, path);
    return { key, path, value: parseJson(text) };
  });
  for (const { key, path, value } of parts) {
    const editor = editDocument(db, key);
    try {
      if (editor) setAt(editor, path, value, 'json.mset', NO_OPTIONS);
      else create(db, key, path, value, 'json.mset');
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
    }
    db.context.edits.close();
  }
  reply.ok();
}

export function jsonMerge(call: Call): void {
  const { db, args, reply } = call;
  readOptions(call, ['format']);
  const editor = editDocument(db, args.bytes(1));
  const value = parseJson(args.bytes(3));
  const path = compilePath(args.bytes(2));
  if (!editor) {
    create(db, args.bytes(1), path, value, 'json.merge');
    return void reply.ok();
  }
  const matches = select(editor.root, path);
  if (matches.length === 0)
    return void (setAt(editor, path, value, 'json.merge', NO_OPTIONS) ? reply.ok() : reply.null());
  if (!matches.every((node) => fitsDepth(node.depth, value))) return void reply.null();
  editor.checkGrowth(matches.length * value.bytes.length);
  const patch = JsonNode.ofText(value.bytes);
  changeEach(call, editor, matches, {
    event: 'json.merge',
    pathIndex: 2,
    suits: () => true,
    apply(node) {
      refusePacked(node);
      editor.merge(node, patch);
      editor.isChanged = true;
    },
  });
  reply.ok();
}
